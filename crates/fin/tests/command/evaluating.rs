//! Kernels from one worker's compile step, through Tuna, into another's eval step.

use serde_json::{Value, json};

use crate::tuner::*;

const POINTWISE: &[&str] = &["ConvGemmFwd1x1"];

#[test]
fn find_eval_times_the_kernels_that_it_is_sent_and_compiles_none() {
    let changes = json!({ "direction": "B", "cmd": "convfp16", "fil_h": 3 });
    let job = eval_job("find", &["ConvDirectBwd", "ConvGemmBwdIm2col"], changes);
    let worker = Worker::timing("conv_direct=0.3,gemm_=0.25");
    let run = worker.run(json!([job]));
    let [direct, im2col] = run.results("find_eval") else { panic!("{}", run.output) };
    let wanted = json!({
        "solver_name": "ConvDirectBwd", "reason": "Success", "evaluated": true, "tunable": true,
        "algorithm": "miopenConvolutionBwdDataAlgoDirect", "workspace": 0, "params": direct["params"],
        "time": 0.3, "layout": "NCHW", "bias": 0, "data_type": 0, "direction": 1,
        "kernel_objects": job["miopen_find_compile_result"][0]["kernel_objects"],
    });
    assert_eq!(*direct, wanted);
    assert_eq!(im2col["time"], 1.25, "a GEMM, and a launch that the clock does not name");
    assert_eq!(run.output[1]["db_key"], "10-7-7-3x1-6-9-7-4-0x0-1x1-1x1-0-NCHW-FP16-B");
    assert_eq!((run.compiles, run.stderr.as_str(), worker.recorded().as_str()), (0, "", ""));
}

#[test]
fn perf_eval_gives_and_stores_the_winner_which_find_then_takes() {
    let job = eval_job("perf", POINTWISE, json!({}));
    for config in gemm_configs() {
        let worker = Worker::timing(&format!("{}=0.125", gemm_kernel(&config)));
        worker.write(
            "system/gfx90a68.db.txt",
            &format!("{PERF_KEY}=ConvGemmFwd1x1:{}", gemm_configs()[0]),
        );
        let run = worker.run(json!([job]));
        let result = &run.results("perf_eval")[0];
        assert_eq!((&result["params"], &result["time"]), (&json!(config), &json!(0.125)));
        assert_eq!(kernel_files(result), [gemm_kernel(&config) + ".hip"]);
        assert_eq!(
            (run.compiles, worker.recorded()),
            (0, format!("{PERF_KEY}=ConvGemmFwd1x1:{config}\n"))
        );

        let steps = ["miopen_find_compile", "alloc_buf", "fill_buf", "miopen_find_eval"];
        let run = worker.run(json!([with(
            compile_job("find", POINTWISE, json!({})),
            json!({ "steps": steps })
        )]));
        assert_eq!((&run.results("find_eval")[0], run.compiles), (result, 1));
    }
}

fn on_gpu(gpu: &str, compute_units: &str) -> Worker {
    Worker::timing("gemm_=1").with("STAND_IN_GPU", gpu).with("STAND_IN_CUS", compute_units)
}

#[test]
fn find_eval_chooses_as_find_compile_did_whatever_the_gpu_says_of_itself() {
    let params =
        |job: &Value| Worker::new().run(json!([job])).results("find_compile")[0]["params"].clone();
    for (arch, num_cu, device_units, batch) in
        [("gfx1100", json!(72), 36, 8), ("gfx90a", Value::Null, 104, 12)]
    {
        let sizes = json!({ "batchsize": batch, "out_channels": 256, "in_h": 28, "in_w": 28 });
        let job =
            with(compile_job("find", POINTWISE, sizes), json!({ "arch": arch, "num_cu": num_cu }));
        let wanted = params(&job);
        assert_ne!(wanted, params(&with(job.clone(), json!({ "num_cu": device_units }))), "{arch}");
        let job = eval_job_after(&Worker::new(), "find", job);
        let run = on_gpu(arch, &device_units.to_string()).run(json!([job]));
        assert_eq!((&run.results("find_eval")[0]["params"], run.compiles), (&wanted, 0), "{arch}");
    }
}

#[test]
fn eval_reads_the_jobs_database_and_also_tunes_the_devices() {
    let config = gemm_configs().pop().unwrap();
    for (arch, num_cu, gpu, units, names) in [
        ("gfx90a", 104, "gfx90a:sramecc+:xnack+", "104", ["gfx90a68", "gfx90a_xnack68"]),
        ("gfx1100", 96, "gfx1100", "48", ["gfx110060", "gfx1100_48"]),
    ] {
        let worker = on_gpu(gpu, units);
        let record = format!("{PERF_KEY}=ConvGemmFwd1x1:{config}");
        worker.write(&format!("system/{}.db.txt", names[0]), &record);
        let evaluate = |kind| {
            let job = with(
                compile_job(kind, POINTWISE, json!({})),
                json!({ "arch": arch, "num_cu": num_cu }),
            );
            worker.run(json!([eval_job_after(&worker, kind, job)]))
        };
        let run = evaluate("find");
        assert_eq!((&run.results("find_eval")[0]["params"], run.compiles), (&json!(config), 0));
        assert_eq!(evaluate("perf").compiles, 0);
        for name in names {
            assert!(
                worker.path(&format!("user/{name}.HIP.0_1_0_solver.udb.txt")).exists(),
                "{name}"
            );
        }
    }
}

/// On Windows, fin and the library share a folder.
#[test]
fn generic_kernels_beside_fin_do_not_change_what_eval_needs() {
    let worker = on_gpu("gfx1100", "48").installed();
    worker.write("prefix/bin/solver-0/kernels/gemm-gfx11-generic.json", "");
    for kind in ["find", "perf"] {
        let job = compile_job(kind, POINTWISE, json!({ "cmd": "convfp16" }));
        let job = with(job, json!({ "arch": "gfx1100", "num_cu": 48 }));
        let run = worker.run(json!([eval_job_after(&worker, kind, job)]));
        let result = &run.results(&format!("{kind}_eval"))[0];
        assert_eq!((&result["reason"], run.compiles), (&json!("Success"), 0));
    }
}

#[test]
fn perf_eval_only_times_a_solver_that_is_not_tunable() {
    let worker = Worker::timing("conv_direct=2");
    let run =
        worker.run(json!([eval_job("perf", &["ConvDirectWrw"], json!({ "direction": "W" }))]));
    let result = &run.results("perf_eval")[0];
    assert_eq!(
        [&result["time"], &result["params"], &result["tunable"]],
        [&json!(2.0), &json!(""), &json!(false)]
    );
    assert_eq!(worker.recorded(), "");
}

#[test]
fn emulated_kernels_run_but_their_times_reach_neither_tuna_nor_a_database() {
    let solvers = [
        ("F", ["ConvDirectFwd", "ConvGemmFwd1x1", "ConvGemmFwdIm2col"]),
        ("B", ["ConvDirectBwd", "ConvGemmBwd1x1", "ConvGemmBwdIm2col"]),
        ("W", ["ConvDirectWrw", "ConvGemmWrw1x1", "ConvGemmWrwIm2col"]),
    ];
    for ((direction, names), kind) in solvers.into_iter().zip(["perf", "find", "find"]) {
        let worker = Worker::emulating().with("STAND_IN_TRACE", "trace");
        let run = worker.run(json!([eval_job(kind, &names, json!({ "direction": direction }))]));
        let results = run.results(&format!("{kind}_eval"));
        assert_eq!(results.len(), 3);
        for result in results {
            assert!(result["reason"].as_str().unwrap().starts_with("Emulated: "), "{result}");
            assert!(
                result["evaluated"] == false
                    && result["time"].is_null()
                    && result["params"].is_null()
            );
        }
        let trace = std::fs::read_to_string(worker.path("trace")).unwrap();
        assert!(
            ["launch conv_direct", "launch gemm_f32"].iter().all(|it| trace.contains(it)),
            "{trace}"
        );
        assert_eq!(worker.recorded(), "");
    }
}

#[test]
fn a_damaged_missing_or_outdated_kernel_is_compiled_again() {
    let job = eval_job("find", POINTWISE, json!({}));
    let sent = &job["miopen_find_compile_result"][0]["kernel_objects"];
    let changed = |changes| json!([with(sent[0].clone(), changes)]);
    for (objects, warning) in [
        (json!([]), ""),
        (changed(json!({ "comp_options": "-DSOURCE_MD5=0" })), ""),
        (changed(json!({ "md5_sum": "0".repeat(32) })), "another MD5"),
        (changed(json!({ "uncompressed_size": 9 })), "another size"),
        (changed(json!({ "blob": "%%" })), "not base64"),
        (changed(json!({ "blob": &sent[0]["blob"].as_str().unwrap()[..400] })), "not bzip2"),
        (changed(json!({ "blob": "", "uncompressed_size": 0 })), "must be from 1 byte"),
    ] {
        let compiled = json!([{ "solver_name": POINTWISE[0], "find_compiled": false, "kernel_objects": objects }]);
        let run = Worker::timing("gemm_=1")
            .run(json!([with(job.clone(), json!({ "miopen_find_compile_result": compiled }))]));
        assert_eq!((&run.results("find_eval")[0]["kernel_objects"], run.compiles), (sent, 1));
        assert!(
            run.stderr.contains(warning) && run.stderr.is_empty() == warning.is_empty(),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn a_solver_that_fails_or_takes_no_time_costs_only_its_own_entry() {
    let solvers = ["ConvDirectFwd", "ConvGemmFwd1x1"];
    for kind in ["find", "perf"] {
        let job = eval_job(kind, &solvers, json!({}));
        let failing = Worker::timing("gemm_=3").with("STAND_IN_FAIL", "conv_direct=719");
        for worker in [failing, Worker::timing("conv_direct=0,gemm_=3")] {
            let run = worker.run(json!([job]));
            let [direct, pointwise] = run.results(&format!("{kind}_eval")) else { panic!() };
            assert!(
                direct["reason"].as_str().unwrap().starts_with("Invoker exception: "),
                "{direct}"
            );
            assert!(direct["evaluated"] == false && direct["time"].is_null());
            assert_eq!(pointwise["time"], 3.0);
            assert!(!worker.recorded().contains(solvers[0]));
        }
    }
}

#[test]
fn an_evaluation_needs_the_jobs_own_gpu_and_its_tensors() {
    let job = eval_job("find", POINTWISE, json!({}));
    let gpu = || Worker::timing("gemm_=1");
    for (worker, changes, code, message) in [
        (Worker::new(), json!({}), 1, "no-such-runtime"),
        (gpu(), json!({ "arch": "gfx942" }), 1, "for gfx942 with 104 CUs, but the GPU is gfx90a"),
        (gpu(), json!({ "num_cu": 208 }), 1, "but the GPU is gfx90a with 104 CUs"),
        (gpu().with("STAND_IN_FAIL", "hipMalloc=2"), json!({}), 1, "allocating 6048 bytes"),
        (gpu(), json!({ "steps": ["miopen_find_eval"] }), 2, "`alloc_buf` must succeed first"),
        (
            gpu(),
            json!({ "miopen_find_compile_result": [{}] }),
            2,
            "result[0].solver_name` is missing",
        ),
    ] {
        let run = worker.run(json!([with(job.clone(), changes)]));
        assert!(run.output[1]["error"].as_str().unwrap().contains(message), "{}", run.stderr);
        assert_eq!((run.code, &run.output[1]["miopen_find_eval_result"]), (code, &json!([])));
    }
}

#[test]
fn the_manuals_job_tunes() {
    let manual = std::fs::read_to_string(crate::stand_in::crates().join("../docs/fin.md")).unwrap();
    let jobs = manual.split_once("```json").unwrap().1.split_once("```").unwrap().0;
    let worker = Worker::timing("gemm_=1");
    let run = worker.run(jobs);
    let is_tuned = |it: &&Value| it["evaluated"] == true;
    let tuned: Vec<_> =
        run.results("perf_eval").iter().filter(is_tuned).map(|it| &it["solver_name"]).collect();
    assert_eq!(tuned, ["ConvDirectFwd", "ConvGemmFwdIm2col"]);
    assert!(tuned.iter().all(|name| worker.recorded().contains(name.as_str().unwrap())));
}
