//! `terse wrap`.

mod gateway;

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::Context;
use reqwest::Method;
use serde_json::json;
use tower_terse::gateway::BaseUrl;

use crate::agents::{Agent, Launch};
use crate::client::{Client, GatewayArgs};

#[derive(clap::Args)]
#[command(
    after_help = "If no gateway is running, one is started. It stays when the agent ends, for the next \
    agent and for `terse stats`."
)]
pub(crate) struct Args {
    #[command(flatten)]
    gateway: GatewayArgs,
    /// claude, codex, gemini, opencode or aider, and then its own arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "AGENT")]
    command: Vec<OsString>,
}

pub(crate) fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    let agent = Agent::named(&args.command.remove(0).to_string_lossy())?;
    let program = agent.program().with_context(|| format!("`{}` is not on the PATH", agent.name))?;
    let launch = redirect(agent, Launch::new(program, args.command), &args.gateway.url)?;
    let mut command = Command::new(&launch.program);
    become_agent(command.args(launch.arguments).envs(launch.variables))
        .with_context(|| format!("cannot run {}", launch.program.display()))
}

#[tokio::main(flavor = "current_thread")]
async fn redirect(agent: &Agent, mut launch: Launch, url: &BaseUrl) -> anyhow::Result<Launch> {
    let routes = (agent.routes)(&launch)?;
    let client = Client::new(url.clone())?;
    gateway::ensure(&client, url).await?;
    let mut providers = Vec::new();
    for route in routes.into_iter().filter(|route| !route.leads_to(url)) {
        let name = upstream_name(&route.upstream);
        let request = client.request(Method::PUT, &format!("/api/upstreams/{name}"));
        client.send(request.json(&json!({"baseUrl": route.upstream}))).await?;
        providers.push(route.upstream.to_string());
        (route.redirect)(&mut launch, &format!("{url}/to/{name}"));
    }
    providers.dedup();
    if !providers.is_empty() {
        eprintln!("terse: {} goes through {url} to {}", agent.name, providers.join(", "));
    }
    if let Some(advice) = client.key_advice().await {
        eprintln!("terse: {advice}");
    }
    Ok(launch)
}

/// A name stands for one URL for good, so no agent's route changes when another starts.
fn upstream_name(upstream: &BaseUrl) -> String {
    let url = upstream.to_string();
    let host = url.split('/').nth(2).unwrap_or_default();
    let words = host.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let label = words.collect::<Vec<_>>().join("-");
    format!("{label:.60}-{:.12}", blake3::hash(url.as_bytes()).to_hex().as_str())
}

/// The agent takes this process's place, and with it the terminal, the signals and the exit code.
#[cfg(unix)]
fn become_agent(command: &mut Command) -> std::io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
#[tokio::main(flavor = "current_thread")]
async fn become_agent(command: &mut Command) -> std::io::Result<ExitCode> {
    // Ctrl-C reaches the agent too, which decides what it means.
    let _ignored = tokio::signal::windows::ctrl_c()?;
    std::process::exit(command.status()?.code().unwrap_or(1))
}
