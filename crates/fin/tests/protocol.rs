//! The command, called as Tuna calls it.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

const BOTH: &[&str] = &["ConvDirectFwd", "ConvGemmFwd1x1"];
const DIRECT: &[&str] = &["ConvDirectFwd"];
const NONE: &[&str] = &[];

struct Run {
    code: i32,
    stderr: String,
    /// Null if nothing was written.
    output: Value,
}

fn fin(input: impl ToString) -> Run {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("in.json"), input.to_string()).unwrap();
    let process = Command::new(env!("CARGO_BIN_EXE_fin"))
        .args(["-i", "in.json", "-o", "out.json"])
        .current_dir(&dir)
        .env_clear()
        .envs([("HIP_VISIBLE_DEVICES", "3"), ("ACCESS_TOKEN", "private")])
        .output()
        .unwrap();
    let written = fs::read(dir.path().join("out.json"));
    Run {
        code: process.status.code().unwrap(),
        stderr: String::from_utf8(process.stderr).unwrap(),
        output: written.map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap()),
    }
}

/// An applicability job for a forward 1×1 convolution, with `changes` to its config.
fn job(changes: Value) -> Value {
    let mut config = json!({
        "cmd": "conv", "direction": "F", "mode": "conv", "pad_mode": "default", "spatial_dim": 2,
        "batchsize": 4, "in_channels": 6, "out_channels": 10, "group_count": 1,
        "in_h": 9, "fil_h": 1, "pad_h": 0, "conv_stride_h": 1, "dilation_h": 1,
        "in_w": 7, "fil_w": 1, "pad_w": 0, "conv_stride_w": 1, "dilation_w": 1,
        "in_d": 0, "fil_d": 0, "pad_d": 0, "conv_stride_d": 0, "dilation_d": 0,
    });
    config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    json!({
        "steps": ["applicability"], "arch": "gfx90a:sram-ecc+:xnack-", "num_cu": 104,
        "config_tuna_id": 17, "direction": 1, "novel": [true], "config": config,
    })
}

fn with(mut job: Value, key: &str, value: Value) -> Value {
    job[key] = value;
    job
}

#[test]
fn get_solvers_lists_strings_after_a_header() {
    let run = fin(json!([{ "steps": ["get_solvers"] }]));
    let entry = json!({
        "input": { "steps": ["get_solvers"] },
        "arch": null, "config_tuna_id": null, "direction": null,
        "all_solvers": [
            { "id": "1", "name": BOTH[0], "tunable": "0", "dynamic": "1", "type": "convolution" },
            { "id": "2", "name": BOTH[1], "tunable": "1", "dynamic": "1", "type": "convolution" },
        ],
    });
    assert_eq!(run.code, 0);
    assert_eq!(run.output, json!([{ "process_env": ["HIP_VISIBLE_DEVICES=3"] }, entry]));
}

#[test]
fn applicability_follows_the_config() {
    let three_d =
        json!({ "spatial_dim": 3, "in_d": 2, "fil_d": 1, "conv_stride_d": 1, "dilation_d": 1 });
    let cases = [
        (job(json!({})), BOTH),
        (job(json!({ "group_count": 0, "in_layout": "NCHW" })), BOTH),
        (job(json!({ "group_count": 2 })), DIRECT),
        (job(json!({ "fil_w": 3 })), DIRECT),
        (job(json!({ "conv_stride_h": 2 })), DIRECT),
        (job(json!({ "pad_h": 1 })), DIRECT),
        (job(json!({ "pad_h": 1, "pad_mode": "valid" })), BOTH),
        (job(json!({ "pad_h": 1, "pad_mode": "valid", "dilation_h": 2 })), DIRECT),
        (job(json!({ "fil_h": 11, "pad_mode": "same" })), DIRECT),
        (job(json!({ "direction": "B" })), NONE),
        (with(job(json!({})), "direction", json!(2)), BOTH),
        (with(job(json!({ "direction": null })), "direction", json!(4)), NONE),
        (job(json!({ "direction": null })), BOTH),
        (job(json!({ "cmd": "convfp16" })), NONE),
        (job(json!({ "cmd": "bnorm", "mode": 1 })), NONE),
        (job(json!({ "mode": "trans" })), NONE),
        (job(json!({ "wei_layout": "NHWC" })), NONE),
        (job(three_d), NONE),
    ];
    let run = fin(cases.iter().map(|(job, _)| job.clone()).collect::<Value>());
    assert_eq!((run.code, run.stderr.as_str()), (0, ""));
    for (number, (job, solvers)) in (1..).zip(cases) {
        let wanted = json!({
            "input": job, "arch": job["arch"], "config_tuna_id": 17, "direction": job["direction"],
            "applicable_solvers": solvers,
        });
        assert_eq!(run.output[number], wanted);
    }
}

#[test]
fn a_bad_job_costs_only_its_own_entry() {
    for (bad, message) in [
        (json!(5), "a job must be an object"),
        (json!({}), "`steps` is missing"),
        (json!({ "steps": [] }), "one or more strings"),
        (with(job(json!({})), "arch", json!("gfx924")), "did you mean `gfx942`?"),
        (job(json!({ "in_h": "9" })), "`config.in_h` must be an integer, not \"9\""),
        (job(json!({ "in_layout": "NCDHW" })), r#"one of "NCHW", "NHWC", not "NCDHW""#),
        (job(json!({ "group_count": 3 })), "3 groups do not divide 10 output channels"),
        (job(json!({ "fil_h": 11 })), "leave no output"),
        (job(json!({ "pad_mode": "same", "conv_stride_w": 0 })), "the stride must be from 1"),
    ] {
        let run = fin(json!([bad, job(json!({}))]));
        assert_eq!((run.code, &run.output[1]["input"]), (0, &bad));
        assert!(run.output[1]["error"].as_str().unwrap().contains(message), "{}", run.stderr);
        assert!(run.stderr.starts_with("warning: job 1: "));
        assert_eq!(run.output[2]["applicable_solvers"], json!(BOTH));
    }
}

#[test]
fn failed_steps_are_reported_and_a_call_without_a_good_job_fails() {
    let run = fin(json!([{ "steps": ["miopen_find_compile", "applicability", "get_solvers"] }]));
    assert_eq!(run.code, 2);
    let entry = &run.output[1];
    for message in ["the step `miopen_find_compile` is not supported", "`arch` is missing"] {
        assert!(run.stderr.contains(message) && entry["error"].as_str().unwrap().contains(message));
    }
    assert_eq!(entry["applicable_solvers"], json!([]));
    assert_eq!(entry["all_solvers"][0]["id"], "1");
}

#[test]
fn a_file_that_is_not_an_array_of_jobs_is_refused() {
    for (text, message) in [
        ("[\n  {\"steps\": [\"get_solvers\",]}\n]", "trailing comma\n --> in.json:2:28"),
        ("", "invalid JSON"),
        ("{\"steps\": []}", "not an array of jobs"),
    ] {
        let run = fin(text);
        assert_eq!((run.code, run.output), (2, Value::Null));
        assert!(run.stderr.contains(message), "{}", run.stderr);
    }
}
