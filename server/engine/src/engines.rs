//! Where candidates come from. Only the user turns a model or an agent on.

use regreen_core::config_file;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use regreen_core::{Error, Result, Settings};
use regreen_model::{Agent, Config, Endpoint, Recording, Relay, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Search,
    Model,
    Agent,
}

/// What the user said for this run, on top of their own settings.
#[derive(Clone, Default)]
pub struct Choice {
    /// Empty for all that are set up.
    pub engines: Vec<Engine>,
    pub model: Option<String>,
    pub agent: Option<String>,
    pub record: Option<PathBuf>,
    pub replay: Option<PathBuf>,
    pub relay: Option<Relay>,
}

#[derive(Clone)]
pub struct Engines {
    pub search: bool,
    pub models: BTreeMap<Role, Endpoint>,
    pub agent: Option<Agent>,
    /// Ask them even when the search has found a patch.
    pub more: bool,
    /// The user has a model or an agent, or has said that they want none.
    pub(crate) is_set_up: bool,
    pub(crate) config: Config,
    pub(crate) record: Option<Recording>,
    pub(crate) replay: Option<Recording>,
    /// A replay stands in for a model.
    has_every_role: bool,
}

impl Default for Engines {
    /// The search alone.
    fn default() -> Self {
        let (models, agent, config, record, replay) = Default::default();
        Self {
            search: true,
            models,
            agent,
            more: false,
            is_set_up: true,
            config,
            record,
            replay,
            has_every_role: false,
        }
    }
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Search => "search",
            Self::Model => "model",
            Self::Agent => "agent",
        }
    }
}

impl Engines {
    pub fn choose(choice: &Choice) -> Result<Self> {
        if choice.engines == [Engine::Search] {
            return Ok(Self::default());
        }
        let is_wanted = |engine: Engine| choice.engines.is_empty() || choice.engines.contains(&engine);
        let mut config = Config::load()?;
        config.choose(choice.model.clone(), choice.agent.clone());
        config.relay.clone_from(&choice.relay);
        let models = if is_wanted(Engine::Model) { config.endpoints()? } else { BTreeMap::new() };
        let agent = if is_wanted(Engine::Agent) { config.agent()? } else { None };
        let stands_in =
            choice.engines.contains(&Engine::Model) || (choice.engines.is_empty() && agent.is_none());
        let has_every_role = choice.replay.is_some() && models.is_empty() && stands_in;
        let missing = |what: &str, flag: &str| {
            Err(Error::Usage(format!(
                "No {what} is turned on. Pass --{what} {flag}, or set `{what}` in {}.",
                config_file().display()
            )))
        };
        let has_a_fixer = has_every_role || models.contains_key(&Role::Fixer);
        let is_only_a_recording = choice.record.is_some() && models.is_empty() && agent.is_none();
        if (choice.engines.contains(&Engine::Model) && !has_a_fixer) || is_only_a_recording {
            return missing("model", "PROVIDER/NAME");
        }
        if choice.engines.contains(&Engine::Agent) && agent.is_none() {
            return missing("agent", "COMMAND");
        }
        let open = |folder: &Option<PathBuf>| folder.as_deref().map(Recording::open).transpose();
        let (record, replay) = (open(&choice.record)?, open(&choice.replay)?);
        Ok(Self {
            search: is_wanted(Engine::Search),
            is_set_up: has_every_role || !models.is_empty() || agent.is_some(),
            models,
            agent,
            more: false,
            config,
            record,
            replay,
            has_every_role,
        })
    }

    /// Whether there is a model or an agent to ask.
    pub fn can_ask(&self) -> bool {
        self.agent.is_some() || self.has(Role::Fixer) || self.has(Role::Architect)
    }

    pub(crate) fn has(&self, role: Role) -> bool {
        self.has_every_role || self.models.contains_key(&role)
    }

    /// The wall clock for finding candidates.
    pub fn budget(&self, settings: &Settings) -> Duration {
        if self.can_ask() { settings.budget.unwrap_or(self.config.budget) } else { settings.search_budget() }
    }
}
