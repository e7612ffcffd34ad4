use super::*;

fn shard(name: &str) -> Report {
    Report { shard: Some(name.parse().unwrap()), ..passing() }
}

#[track_caller]
fn refused(shards: impl Into<Vec<Report>>) -> String {
    Report::merge(shards.into()).unwrap_err().to_string()
}

#[test]
fn every_shard_is_needed_once() {
    assert_contains(
        refused([shard("3/4"), shard("1/4")]),
        &["shards 2/4, 4/4 of", "`--shard 2/4`"],
    );
    assert_contains(refused([shard("1/2"), shard("2/2"), shard("1/2")]), &["1/2 is given twice"]);
    assert_contains(refused([passing(), passing()]), &["a whole run is given twice"]);
    assert_contains(refused([shard(&format!("1/{}", usize::MAX))]), &["are missing"]);
    assert_contains(refused([]), &["no shards"]);
    assert_eq!(Report::merge(vec![sample()]).unwrap(), sample());
}

#[test]
fn shards_must_be_of_one_run() {
    let second = || shard("2/2");
    for (other, what) in [
        (Report { build: "other".into(), ..second() }, "the build"),
        (Report { stack: "other".into(), ..second() }, "the stack"),
        (Report { gpus: Vec::new(), ..second() }, "the GPUs"),
        (Report { tier: None, ..second() }, "the tier"),
        (Report { require_gpu: true, ..second() }, "--require-gpu"),
        (shard("2/3"), "the number of shards"),
        (passing(), "the number of shards"),
    ] {
        assert_contains(refused([shard("1/2"), other]), &["from another build", what]);
    }
}

#[test]
fn of_what_two_shards_did_the_worse_counts() {
    for bad in [0, 1] {
        let mut shards = vec![shard("1/2"), shard("2/2")];
        shards[bad].builds[0].state = BuildState::WrongCode;
        shards[bad].tests[0].state = TestState::Failed;
        shards[bad].started += 30.0;
        let expected = Report {
            shard: None,
            started: passing().started,
            seconds: 130.0,
            ..shards[bad].clone()
        };
        assert_eq!(Report::merge(shards).unwrap(), expected);
    }
}
