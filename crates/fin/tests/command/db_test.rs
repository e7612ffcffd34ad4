//! `perf_db_test`.

use serde_json::{Value, json};

use crate::tuner::*;

const FILE: &str = "gfx90a68.db.txt";

fn db_test(worker: &Worker, keys: Value) -> Run {
    worker.run(json!([with(json!({ "steps": ["perf_db_test"] }), keys)]))
}

#[test]
fn it_lists_what_solver_would_refuse_and_cleanup_removes_only_that() {
    let good = format!("ConvGemmFwd1x1:{}", gemm_configs()[0]);
    let kept = format!("{PERF_KEY}={good};Foreign:1");
    let backward = PERF_KEY.replace("FP32xF", "FP32xW");
    let worker = Worker::new();
    let text = format!(
        "{kept};ConvDirectFwd:bad;ConvDirectWrw:1\n{backward}={good}\n# a note\n2x3={good}\n"
    );
    worker.write(&format!("system/{FILE}"), &text);
    let now = || std::fs::read_to_string(worker.path("system").join(FILE)).unwrap();

    let entry = &db_test(&worker, json!({})).output[1];
    let errors = entry[FILE]["errors"].as_array().unwrap();
    let found: Vec<_> =
        errors.iter().map(|it| ["perfdb_id", "solver", "reason"].map(|key| &it[key])).collect();
    let wanted = [
        ["1", "Foreign", "unknown solver"],
        ["1", "ConvDirectFwd", "invalid params"],
        ["1", "ConvDirectWrw", "not tunable"],
        ["2", "ConvGemmFwd1x1", "not applicable"],
        ["3", "", "malformed record"],
        ["4", "ConvGemmFwd1x1", "invalid key"],
    ];
    assert_eq!(found, wanted);
    assert_eq!([&errors[1]["config"], &errors[1]["params"]], [PERF_KEY, "bad"]);
    assert_eq!(entry[FILE]["error_summary"]["ConvGemmFwd1x1"], 2);
    assert_eq!(entry[format!("{FILE}_errors")], entry[FILE]["errors"]);
    assert_eq!((&entry["clear"], now()), (&Value::Null, text));

    db_test(&worker, json!({ "cleanup": true }));
    assert_eq!(now(), format!("{kept}\n# a note\n"));
}

#[test]
fn what_fin_has_tuned_is_clear() {
    let worker = Worker::timing("gemm_=1");
    let steps = ["miopen_perf_compile", "alloc_buf", "miopen_perf_eval"];
    let mut jobs = Vec::new();
    for (direction, layout) in [("F", "NCHW"), ("B", "NHWC"), ("W", "NCHW")] {
        for mode in ["conv", "trans"] {
            let changes = json!({
                "direction": direction, "mode": mode, "group_count": 2, "fil_h": 3, "conv_stride_w": 4,
                "in_layout": layout, "wei_layout": layout, "out_layout": layout,
            });
            jobs.push(with(job(changes), json!({ "steps": steps })));
        }
    }
    assert_eq!(worker.run(json!(jobs)).stderr, "");
    assert!(worker.recorded().lines().count() >= 4, "{}", worker.recorded());
    worker.write("user/gfx1100_48.db.txt", "not a record");
    let clear = |keys| {
        db_test(&worker, with(json!({ "db_path": "user" }), keys)).output[1]["clear"].clone()
    };
    assert_eq!(clear(json!({ "arch": "gfx90a:xnack-", "num_cu": 104 })), "true");
    assert_eq!(clear(json!({})), Value::Null);
}

#[test]
fn cleanup_keeps_what_was_tuned_with_same_padding() {
    let worker = Worker::timing("gemm_=1");
    let changes = json!({
        "pad_mode": "same", "in_h": 2, "in_w": 2, "fil_h": 3, "fil_w": 3,
        "conv_stride_h": 2, "conv_stride_w": 2,
    });
    worker.run(json!([eval_job("perf", &["ConvDirectFwd", "ConvGemmFwdIm2col"], changes)]));
    let tuned = worker.recorded();
    assert_eq!(tuned.matches(':').count(), 2, "{tuned}");
    let run = db_test(&worker, json!({ "db_path": "user", "cleanup": true }));
    assert_eq!((&run.output[1]["clear"], worker.recorded()), (&json!("true"), tuned));
}

#[test]
fn nothing_to_check_is_an_error_and_not_clear() {
    let worker = Worker::new();
    worker.write(&format!("system/{FILE}"), "");
    for (keys, message) in [
        (json!({ "db_path": "nowhere" }), "cannot list nowhere"),
        (json!({ "num_cu": 110 }), "no perf database"),
    ] {
        let run = db_test(&worker, keys);
        assert!(run.code == 2 && run.stderr.contains(message), "{}", run.stderr);
        assert_eq!(run.output[1]["clear"], Value::Null);
    }
}

#[test]
fn fin_started_through_the_path_finds_the_installed_databases() {
    let worker = Worker::new().installed().with("MIOPEN_SYSTEM_DB_PATH", "");
    worker.write(&format!("prefix/share/solver/db/{FILE}"), "");
    let run = db_test(&worker, json!({}));
    assert_eq!(run.output[1]["clear"], "true", "{}", run.stderr);
}
