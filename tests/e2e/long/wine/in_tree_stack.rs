//! `gemmgen.exe` and `fin.exe`.

use serde_json::{Value, json};

use super::rig::{Form, Windows};
use crate::harness::Project;

#[test]
#[ignore = "takes minutes: cargo xtask ci wine"]
fn gemmgen_compiles_the_same_kernels_through_every_driver() {
    let project = Project::empty();
    for form in Form::ALL {
        let out = format!("100% {form:?} & ^more!");
        Windows::with(form)
            .run(&project, &format!("wine gemmgen -v --gpu gfx90a,gfx1100 --out '{out}'"))
            .succeeds()
            .says(&[&format!("compiler: {} (HIP 6.", form.driver()), "the newest installed SDK"]);
        project.run(&["verify", &out, "--gpu=gfx90a,gfx1100"]).succeeds();
        project.run(&["verify", &out, "--gpu=gfx942"]).exits(1);
    }
    let hashes = |form: Form| {
        let out = format!("100% {form:?} & ^more!");
        Vec::from_iter(project.files(&out).iter().map(|it| project.sha256(&format!("{out}/{it}"))))
    };
    assert_eq!(hashes(Form::Batch).len(), 4);
    assert_eq!(hashes(Form::Batch), hashes(Form::Clang));
    assert_eq!(hashes(Form::Program), hashes(Form::Clang));
}

#[test]
#[ignore = "takes minutes: cargo xtask ci wine"]
fn fin_answers_a_job() {
    let project = Project::empty();
    let mut config = json!({
        "cmd": "conv", "direction": "F", "mode": "conv", "pad_mode": "default", "spatial_dim": 2,
        "batchsize": 4, "in_channels": 6, "out_channels": 10, "group_count": 1,
        "in_h": 9, "fil_h": 1, "pad_h": 0, "conv_stride_h": 1, "dilation_h": 1,
        "in_w": 7, "fil_w": 1, "pad_w": 0, "conv_stride_w": 1, "dilation_w": 1,
    });
    let job = |config: &Value| json!({ "steps": ["applicability"], "arch": "gfx90a", "num_cu": 104, "direction": 1, "config": config });
    let pointwise = job(&config);
    config["fil_h"] = 3.into();
    project.write(
        "jobs.json",
        format!("{:#}", json!([pointwise, job(&config)])).replace('\n', "\r\n"),
    );
    Windows::with(Form::Clang).run(&project, "wine fin -i jobs.json -o answers.json").succeeds();
    let answers: Value = serde_json::from_str(&project.read("answers.json")).unwrap();
    assert_eq!(
        answers[1]["applicable_solvers"],
        json!(["ConvDirectFwd", "ConvGemmFwd1x1", "ConvGemmFwdIm2col"])
    );
    assert_eq!(answers[2]["applicable_solvers"], json!(["ConvDirectFwd", "ConvGemmFwdIm2col"]));
}
