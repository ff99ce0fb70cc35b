//! `terse completions`.

use crate::gateway::rig::terse;

#[test]
fn each_shell_gets_a_script_and_a_closed_pipe_is_no_failure() {
    let data = tempfile::tempdir().unwrap();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let output = terse(data.path()).args(["completions", shell]).output().unwrap();
        assert!(String::from_utf8(output.stdout).unwrap().contains("upstream-timeout"), "{shell}");
    }
    let (_, closed) = std::io::pipe().unwrap();
    let output = terse(data.path()).args(["completions", "bash"]).stdout(closed).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
