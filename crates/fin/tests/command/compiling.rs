//! The compile steps, on a worker that has no HIP runtime.

use md5::{Digest, Md5};
use serde_json::{Value, json};

use crate::tuner::*;

#[test]
fn find_compile_gives_one_configs_kernels_as_blobs() {
    let run = Worker::new().run(json!([compile_job("find", &["ConvGemmFwd1x1"], json!({}))]));
    let [result] = run.results("find_compile") else { panic!("{}", run.output) };
    let entry = &run.output[1];
    assert_eq!([&entry["db_key"], &entry["network_config"]], [FIND_KEY, PERF_KEY]);
    assert_eq!((&entry["config_tuna_id"], &entry["is_winograd_only"]), (&json!(17), &json!(false)));

    let params = result["params"].as_str().unwrap();
    let wanted = json!({
        "solver_name": "ConvGemmFwd1x1", "reason": "Success", "find_compiled": true, "tunable": true,
        "algorithm": "miopenConvolutionFwdAlgoGEMM", "workspace": 0, "params": params, "kernel_objects": null,
    });
    assert_eq!(with(result.clone(), json!({ "kernel_objects": null })), wanted);
    assert_eq!(kernel_files(result), [format!("{}.hip", gemm_kernel(params))]);
    let code = &unpacked(result)[0];
    assert!(
        code.starts_with("stand-in code object for gfx90a\n")
            && code.contains(&gemm_kernel(params))
    );
    let md5 = u128::from_be_bytes(Md5::digest(code).into());
    assert_eq!(result["kernel_objects"][0]["md5_sum"], format!("{md5:032x}"));
    assert_eq!((run.compiles, run.stderr.as_str()), (1, ""));
}

#[test]
fn find_compile_takes_the_perf_databases_config_if_it_is_valid() {
    let worker = Worker::new();
    let params_with = |stored: &str| {
        worker.write("system/gfx90a6e.db.txt", &format!("{PERF_KEY}=ConvGemmFwd1x1:{stored}"));
        let run = worker.run(json!([compile_job("find", &["ConvGemmFwd1x1"], json!({}))]));
        (run.results("find_compile")[0]["params"].as_str().unwrap().to_owned(), run.stderr)
    };
    for config in gemm_configs() {
        assert_eq!(params_with(&config), (config, String::new()));
    }
    let (default, warning) = params_with("1,2,3");
    assert!(gemm_configs().contains(&default) && warning.contains("1,2,3"), "{warning}");
}

#[test]
fn perf_compile_gives_the_kernels_of_every_config_and_compiles_each_once() {
    let solvers = ["ConvGemmFwd1x1", "ConvGemmFwdIm2col", "ConvDirectFwd"];
    let run = Worker::new().run(json!([compile_job("perf", &solvers, json!({}))]));
    let results = run.results("perf_compile");
    let gemms: Vec<_> = gemm_configs().iter().map(|it| gemm_kernel(it) + ".hip").collect();
    assert!(gemms.len() > 1);
    assert_eq!(kernel_files(&results[0]), gemms);
    assert!(kernel_files(&results[1]).contains(&"conv_columns.hip"));
    assert_eq!(kernel_files(&results[2]), ["conv_direct.hip"]);
    assert!(results.iter().all(|it| it["perf_compiled"] == true && it["params"].is_null()));
    let files: std::collections::BTreeSet<_> = results.iter().flat_map(kernel_files).collect();
    assert_eq!(run.compiles, files.len());
}

#[test]
fn a_solver_that_is_not_tried_says_why() {
    let solvers =
        ["ConvAsm1x1UV2", "GemmTiled", "ConvBiasActivFwd", "ConvDirectWrw", "ConvNaiveFwd"];
    let run = Worker::new().run(json!([compile_job("find", &solvers, json!({}))]));
    let results = run.results("find_compile");
    let reasons: Vec<_> = results.iter().map(|it| &it["reason"]).collect();
    assert_eq!(
        reasons,
        ["Empty Solver", "Empty Solver", "Skip Fused", "Not Applicable", "Not Applicable"]
    );
    assert!(
        results
            .iter()
            .zip(solvers)
            .all(|(it, name)| it["solver_name"] == name && it["find_compiled"] == false)
    );
    assert_eq!((run.compiles, run.stderr.as_str()), (0, ""));
}

#[test]
fn without_names_every_listed_solver_is_tried() {
    let steps = ["get_solvers", "applicability", "miopen_find_compile"];
    let changes = json!({ "direction": "W", "cmd": "convbfp16", "fil_h": 3 });
    let run = Worker::new()
        .run(json!([with(job(changes), json!({ "steps": steps, "dynamic_only": true }))]));
    let (results, entry) = (run.results("find_compile"), &run.output[1]);
    let listed = entry["all_solvers"].as_array().unwrap().iter().map(|it| &it["name"]);
    assert!(listed.eq(results.iter().map(|it| &it["solver_name"])));
    let compiled: Vec<_> = results.iter().filter(|it| it["find_compiled"] == true).collect();
    let names: Value = compiled.iter().map(|it| it["solver_name"].clone()).collect();
    assert_eq!(
        [&names, &entry["applicable_solvers"]],
        [&json!(["ConvDirectWrw", "ConvGemmWrwIm2col"]); 2]
    );
    assert_eq!(
        [&compiled[0]["params"], &compiled[0]["algorithm"]],
        ["", "miopenConvolutionBwdWeightsAlgoDirect"]
    );
    assert!(compiled[1]["workspace"].as_u64().unwrap() > 0);
}

#[test]
fn a_compilers_failure_is_a_reason_that_tuna_can_store() {
    let complaint = format!("can't open C:\\x in LegacyPassManager\n{}", "é".repeat(5000));
    let worker = Worker::new().with("STAND_IN_COMPLAINT", &complaint);
    let run = worker.run(json!([compile_job("perf", &["ConvGemmFwd1x1"], json!({}))]));
    let result = &run.results("perf_compile")[0];
    let reason = result["reason"].as_str().unwrap();
    assert!(reason.starts_with("Solver throws exception: gemm_f32_nn_"), "{reason}");
    assert!(reason.contains("can`t open C:/x in legacyPassManager ???"), "{reason}");
    assert!(reason.len() <= 1000 && !reason.contains('\''));
    assert!(
        result["perf_compiled"] == false && run.stderr.starts_with("warning: ConvGemmFwd1x1: ")
    );
}
