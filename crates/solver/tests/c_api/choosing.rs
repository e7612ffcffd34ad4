//! Find mode, immediate mode and tuning, with their databases. Where the stand-in has a scripted
//! clock it runs no kernel, and poses as hardware.

use std::fs;
use std::process::{Command, Stdio};

use crate::support::{Installation, output_of};
use crate::{drive, with_kernels};

const FIND_KEY: &str = "3-6-6-3x3-8-6-6-2-1x1-1x1-1x1-0-NCHW-FP32-F";
const PERF_KEY: &str = "2x3x6x6x1x3x3x1x8x2x1x1x0x1x1x0x1x1x0x0x1xNCHWxFP32xF";
const SYSTEM_FIND: &str = "gfx90a68.HIP.fdb.txt";
const SYSTEM_PERF: &str = "gfx90a68.db.txt";
const ESTIMATED: &str = "estimated: ConvDirectFwd ConvGemmFwdIm2col+7936\n";

fn timed(installation: &Installation, clock: &str, steps: &str) -> Command {
    let mut command = drive(installation, steps);
    command.env("STAND_IN_CLOCK", clock);
    command
}

/// The text of the user's database with this ending.
fn user_db(installation: &Installation, ending: &str) -> String {
    let files = fs::read_dir(installation.path("user")).into_iter().flatten();
    let paths = files.map(|file| file.unwrap().path());
    let chosen = paths.filter(|path| path.to_str().unwrap().ends_with(ending));
    chosen.map(|path| fs::read_to_string(path).unwrap()).collect()
}

fn write_system_db(installation: &Installation, file: &str, key: &str, items: &str) {
    fs::create_dir_all(installation.path("system")).unwrap();
    fs::write(installation.path("system").join(file), format!("{key}={items}\n")).unwrap();
}

/// Standard output and standard error.
fn both_outputs(command: &mut Command) -> [String; 2] {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

fn launches(installation: &Installation) -> Vec<String> {
    let trace = installation.take_trace();
    let kernels = trace.iter().filter_map(|line| line.strip_prefix("launch ")?.split(' ').next());
    kernels.map(String::from).collect()
}

#[test]
fn find_records_what_immediate_mode_then_uses() {
    let installation = with_kernels();
    let clock = "im2col=0.25,gemm=0.125,direct=2";
    let times = "ConvGemmFwdIm2col=0.375+7936 ConvDirectFwd=2\n";
    let said =
        output_of(&mut timed(&installation, clock, "3x3 choose run any - find 0 choose run any -"));
    assert_eq!(said, format!("{ESTIMATED}ran\nmeasured: {times}recorded: {times}ran\n"));
    let record = user_db(&installation, ".ufdb.txt");
    assert!(record.starts_with(FIND_KEY), "{record}");
    assert!(
        record.contains("ConvGemmFwdIm2col:0.375,7936,miopenConvolutionFwdAlgoGEMM"),
        "{record}"
    );
    let launched = launches(&installation);
    assert!(
        launched[0].contains("direct") && launched.last().unwrap().contains("gemm"),
        "{launched:?}"
    );
    // One run, then a warm-up and four for each solver, then the winner's run.
    assert_eq!(launched.len(), 1 + 5 * (1 + 2) + 2);

    let mut without_gpu = drive(&installation, "3x3 choose");
    without_gpu.env("TARGET", "gfx90a").env("SOLVER_HIP_RUNTIME", "/absent");
    assert_eq!(output_of(&mut without_gpu), format!("recorded: {times}"));
    assert_eq!(output_of(drive(&installation, "3x3 choose").env("STAND_IN_CUS", "110")), ESTIMATED);
}

#[test]
fn emulated_times_enter_no_database() {
    let installation = with_kernels();
    let steps = "3x3 find 0 find 2 search ConvDirectFwd choose";
    let said = output_of(&mut drive(&installation, steps));
    assert_eq!(said.matches("emulated: ").count(), 2, "{said}");
    assert!(said.ends_with(ESTIMATED) && !installation.path("user").exists(), "{said}");

    // The same steps do write both databases for hardware.
    output_of(&mut timed(&installation, "", steps));
    assert!(user_db(&installation, ".ufdb.txt").starts_with(FIND_KEY));
    assert!(user_db(&installation, ".udb.txt").starts_with(PERF_KEY));
}

#[test]
fn solvers_that_need_more_workspace_are_passed_over() {
    let installation = with_kernels();
    write_system_db(&installation, SYSTEM_FIND, FIND_KEY, "ConvGemmFwdIm2col:0.1,0,x");
    let said =
        output_of(&mut timed(&installation, "", "3x3 choose workspace 7935 run any - find 4"));
    assert_eq!(said, "recorded: ConvGemmFwdIm2col=0.1+7936\nran\nmeasured: ConvDirectFwd=1\n");
    assert!(launches(&installation).iter().all(|kernel| kernel.contains("direct")));
}

#[test]
fn a_find_with_too_small_a_workspace_hides_no_solver() {
    let installation = with_kernels();
    let said = output_of(&mut timed(&installation, "", "3x3 workspace 7935 find 0 choose"));
    assert_eq!(said, format!("measured: ConvDirectFwd=1\n{ESTIMATED}"));
    assert!(!installation.path("user").exists());
}

#[test]
fn a_solver_that_fails_loses_its_recorded_time() {
    let installation = with_kernels();
    let find = |steps: &str, failing| {
        let mut command = timed(&installation, "direct=3", &format!("3x3 {steps} choose"));
        let said = output_of(command.env("STAND_IN_FAIL", failing));
        said.lines().last().unwrap().to_owned()
    };
    let both = "recorded: ConvGemmFwdIm2col=2+7936 ConvDirectFwd=3";
    assert_eq!(find("find 0", ""), both);
    // Neither an emulator nor a GPU on which nothing runs says anything about one solver.
    output_of(drive(&installation, "3x3 find 0").env("STAND_IN_FAIL", "gemm_f32=719"));
    assert_eq!(find("find 0", "launch=719"), both);
    assert_eq!(find("find 0", "gemm_f32=719"), "recorded: ConvDirectFwd=3");
}

#[test]
fn a_record_counts_only_for_solvers_that_exist_and_apply() {
    let installation = with_kernels();
    let useless = "Gone:0.1,0,x;ConvGemmFwd1x1:0.2,0,x;ConvNaiveFwd:0.3,0,x";
    write_system_db(&installation, SYSTEM_FIND, FIND_KEY, useless);
    let choose = || drive(&installation, "3x3 choose");
    assert_eq!(output_of(&mut choose()), ESTIMATED);
    let said = output_of(choose().env("SOLVER_ENABLE_DEPRECATED", "1"));
    assert_eq!(said, "recorded: ConvNaiveFwd=0.3\n");
}

#[test]
fn a_solver_without_an_estimate_is_timed_but_never_guessed() {
    let installation = with_kernels();
    let mut command = timed(&installation, "", "3x3 choose find 0");
    let said = output_of(command.env("SOLVER_ENABLE_DEPRECATED", "1"));
    assert!(said.starts_with(ESTIMATED) && said.contains("ConvNaiveFwd=1"), "{said}");
}

#[test]
fn a_search_stores_its_winner_which_the_fused_solver_borrows() {
    let installation = with_kernels();
    let steps = "3x3 config ConvDirectFwd search ConvDirectFwd config ConvDirectFwd";
    assert_eq!(output_of(&mut timed(&installation, "x4 128=0.5", steps)), "1,256\n4,128\n4,128\n");
    assert_eq!(user_db(&installation, ".udb.txt"), format!("{PERF_KEY}=ConvDirectFwd:4,128\n"));

    let steps = "fused config ConvBiasActivFwd search ConvBiasActivFwd config ConvBiasActivFwd";
    assert_eq!(output_of(&mut timed(&installation, "x2 64=0.5", steps)), "4,128\n2,64\n2,64\n");
    assert_eq!(output_of(&mut drive(&installation, "3x3 config ConvDirectFwd")), "4,128\n");
}

#[test]
fn a_cold_first_launch_does_not_decide_a_search() {
    let installation = with_kernels();
    // The order is random, and the first config is timed with care in any case.
    for (kernel, config) in [("x4 128", "4,128\n"), ("x2 64", "2,64\n"), ("x8 256", "8,256\n")] {
        let clock = format!("{kernel}=9/0.5,launch=9/1");
        assert_eq!(
            output_of(&mut timed(&installation, &clock, "3x3 search ConvDirectFwd")),
            config
        );
    }
}

#[test]
fn a_time_is_the_second_fastest_of_four_after_a_warm_up() {
    let installation = with_kernels();
    for clock in ["launch=1/8/2/5/3/0.5", "launch=1/3/8/5/2/0.5"] {
        let said = output_of(&mut timed(&installation, clock, "fused find 0"));
        assert_eq!(said, "measured: ConvBiasActivFwd=3\n");
    }
}

#[test]
fn find_searches_only_when_asked_and_a_simple_one_skips_the_databases() {
    let installation = with_kernels();
    write_system_db(&installation, SYSTEM_PERF, PERF_KEY, "ConvBiasActivFwd:2,64");
    let find = |flags| {
        let steps = format!("fused find {flags}");
        output_of(&mut timed(&installation, "x2 64=0.5,x8 128=0.25", &steps))
    };
    assert_eq!(find(4), "measured: ConvBiasActivFwd=1\n");
    assert!(!installation.path("user").exists());
    assert_eq!([find(0), find(1)], ["measured: ConvBiasActivFwd=0.5\n"; 2]);
    assert_eq!([find(2), find(0)], ["measured: ConvBiasActivFwd=0.25\n"; 2]);
    assert!(user_db(&installation, ".ufdb.txt").contains("-1-NCHW-FP32-F=ConvBiasActivFwd:0.25,"));

    output_of(&mut timed(&installation, "_t256=0.5,_s2=0.1,x2x1=0.25,reduce=0.125", "gemm find 1"));
    let wanted = "GEMM-8x24x512-1-N512-T512-N24-FP16=";
    let tuned = user_db(&installation, ".udb.txt");
    assert!(
        tuned.contains(wanted) && tuned.contains("GemmSplitK:32x32x32_t64_v8_b2_s2"),
        "{tuned}"
    );
}

#[test]
fn a_stored_config_is_validated_before_use() {
    let installation = with_kernels();
    for stored in ["16,256", "4,0", "4", "99999999999,64"] {
        // An invalid entry of its own also keeps it from borrowing.
        let items = format!("ConvBiasActivFwd:{stored};ConvDirectFwd:2,64");
        write_system_db(&installation, SYSTEM_PERF, PERF_KEY, &items);
        let steps = "fused config ConvBiasActivFwd run ConvBiasActivFwd -";
        let [said, warned] = both_outputs(&mut drive(&installation, steps));
        assert_eq!(said, "1,256\nran\n");
        assert_eq!(warned.matches(&format!("has no config `{stored}`")).count(), 1, "{warned}");
        assert_eq!(both_outputs(drive(&installation, steps).env("SOLVER_LOG", "off"))[1], "");
    }
}

#[test]
fn what_fails_is_skipped_with_a_warning() {
    let installation = with_kernels();
    let mut command = timed(&installation, "x8 256=0.1,x2 64=0.5", "3x3 find 1");
    let [said, warned] = both_outputs(command.env("STAND_IN_FAIL", "x8 256=719,gemm_f32=719"));
    assert_eq!(said, "measured: ConvDirectFwd=0.5\n");
    for skipped in ["skipped config 8,256: conv_direct", "skipped ConvGemmFwdIm2col: config"] {
        assert!(warned.contains(skipped), "{warned}");
    }

    let said = output_of(&mut timed(&installation, "launch=0", "1x1 find 0"));
    assert!(said.starts_with("RUNTIME_ERROR") && said.contains("the time 0 ms"), "{said}");
}

#[test]
fn an_empty_problem_is_not_timed() {
    let installation = with_kernels();
    let said = output_of(&mut timed(&installation, "", "empty find 2 search GemmTiled run any -"));
    assert_eq!(said, "estimated: GemmTiled\n32x32x32_t64_v8_b2_s1\nran\n");
}

#[test]
fn find_answers_even_if_it_cannot_record() {
    let installation = with_kernels();
    fs::write(installation.path("user"), "a file, and no folder").unwrap();
    let [said, warned] = both_outputs(&mut timed(&installation, "", "fused find 1"));
    assert_eq!(said, "measured: ConvBiasActivFwd=1\n");
    assert!(warned.contains("the result is not recorded"), "{warned}");
}

#[test]
fn processes_that_find_at_once_lose_no_record() {
    let installation = with_kernels();
    let problems = ["3x3", "1x1", "fused", "gemm"];
    let mut commands = problems.map(|it| timed(&installation, "", &format!("{it} find 2")));
    for mut child in commands.each_mut().map(|it| it.stdout(Stdio::null()).spawn().unwrap()) {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(user_db(&installation, ".ufdb.txt").lines().count(), problems.len());
    // Three keys, since the fused problem shares one: 2 + 1, 3 and 2 tunable solvers.
    assert_eq!(user_db(&installation, ".udb.txt").matches(':').count(), 8);
}
