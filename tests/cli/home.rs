//! A user's home folder, with a project and the only programs on the `PATH`.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::gateway::rig;

pub struct Home(TempDir);

impl Home {
    /// Each agent runs `script`.
    pub fn new(agents: &[&str], script: &str) -> Self {
        let home = Self(TempDir::new().unwrap());
        for folder in ["project", "bin"] {
            fs::create_dir(home.path(folder)).unwrap();
        }
        for agent in agents {
            let file = format!("bin/{agent}");
            home.write(&file, &format!("#!/bin/sh\n{script}\n"));
            fs::set_permissions(home.path(&file), fs::Permissions::from_mode(0o755)).unwrap();
        }
        home
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub fn write(&self, file: &str, text: &str) {
        let file = self.path(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    pub fn install(&self, name: &str, program: impl AsRef<Path>) {
        symlink(program, self.path("bin").join(name)).unwrap();
    }

    /// Runs in the project, with the data folder `data` and the gateway at `url`.
    pub fn command(&self, program: &str, data: &Path, url: &str) -> Command {
        let mut command = rig::command(program, data);
        command.env("HOME", self.0.path()).env("PATH", self.path("bin")).env("TERSE_URL", url);
        command.current_dir(self.path("project"));
        command
    }

    pub fn terse(&self, data: &Path, url: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_terse"), data, url)
    }
}

pub fn unused_url() -> String {
    format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}
