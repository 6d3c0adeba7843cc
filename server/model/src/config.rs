//! The user's own settings for models, agents and OSV. No file of a project is ever read for them.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use regreen_core::{Error, Lent, Result, config_file, read_settings, seconds};
use serde::Deserialize;

use crate::agent::AgentSettings;
use crate::endpoint::{ProviderSettings, variable};
use crate::protocol::Protocol;
use crate::{Agent, Endpoint, Relay};

const VERSION: u32 = 1;
pub const MOST_CANDIDATES: usize = 32;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    version: u32,
    /// `PROVIDER/NAME`, for each role that has none of its own.
    model: Option<String>,
    roles: BTreeMap<Role, String>,
    agent: Option<String>,
    /// How many the Fixer is asked for at once.
    pub candidates: NonZeroUsize,
    /// How often each candidate is asked for, the first time included.
    pub rounds: NonZeroUsize,
    /// For a repair whose project and flags name none.
    #[serde(deserialize_with = "seconds")]
    pub budget: Duration,
    /// How long the search has to itself.
    #[serde(deserialize_with = "seconds")]
    pub search_first: Duration,
    pub max_calls: NonZeroUsize,
    pub max_tokens: NonZeroUsize,
    providers: BTreeMap<String, ProviderSettings>,
    agents: BTreeMap<String, AgentSettings>,
    pub osv: Osv,
    pub lend: Lent,
    /// Set where an editor offers its own models.
    #[serde(skip)]
    pub relay: Option<Relay>,
}

/// Where known vulnerabilities are looked up.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Osv {
    /// A local copy.
    pub database: Option<PathBuf>,
    /// Whether the names and versions of packages may be sent.
    pub api: bool,
    pub url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Architect,
    Engineer,
    Fixer,
    Judge,
}

impl Default for Config {
    fn default() -> Self {
        let count = |count| NonZeroUsize::new(count).expect("not zero");
        Self {
            version: VERSION,
            model: None,
            roles: BTreeMap::new(),
            agent: None,
            candidates: count(2),
            rounds: count(3),
            budget: Duration::from_secs(300),
            search_first: Duration::from_secs(5),
            max_calls: count(20),
            max_tokens: count(200_000),
            providers: BTreeMap::new(),
            agents: BTreeMap::new(),
            osv: Osv::default(),
            lend: Lent::default(),
            relay: None,
        }
    }
}

impl Config {
    /// The user's file, with `REGREEN_MODEL` and `REGREEN_AGENT` on top.
    pub fn load() -> Result<Self> {
        let mut config: Self = read_settings(&config_file())?;
        let invalid = |problem: String| Err(Error::Settings { file: config_file(), problem });
        if config.version != VERSION {
            return invalid(format!("its version is {}, and this regreen reads {VERSION}", config.version));
        }
        if config.candidates.get() > MOST_CANDIDATES {
            return invalid(format!("`candidates` may be at most {MOST_CANDIDATES}"));
        }
        let is_built_in = |name: &String| Protocol::of_provider(name).is_some();
        if let Some((name, _)) = config
            .providers
            .iter()
            .find(|(name, it)| it.url.is_none() && it.protocol.is_none() && !is_built_in(name))
        {
            return invalid(format!("the provider `{name}` is not built in, and has no `url`"));
        }
        config.choose(variable("REGREEN_MODEL"), variable("REGREEN_AGENT"));
        Ok(config)
    }

    /// A model that is chosen here plays every role.
    pub fn choose(&mut self, model: Option<String>, agent: Option<String>) {
        if model.is_some() {
            (self.model, self.roles) = (model, BTreeMap::new());
        }
        self.agent = agent.or(self.agent.take());
    }

    /// The roles that have a model.
    pub fn endpoints(&self) -> Result<BTreeMap<Role, Endpoint>> {
        let named = |role: Role| Some((role, self.roles.get(&role).or(self.model.as_ref())?));
        let endpoint = |(role, name): (Role, &String)| {
            Ok((role, Endpoint::named(name, &self.providers, self.relay.as_ref())?))
        };
        Role::ALL.into_iter().filter_map(named).map(endpoint).collect()
    }

    pub fn agent(&self) -> Result<Option<Agent>> {
        self.agent.as_deref().map(|name| Agent::named(name, &self.agents)).transpose()
    }

    /// Every variable that a provider may take its key from.
    pub fn key_variables(&self) -> Vec<String> {
        let usual = Protocol::OF_PROVIDERS.into_iter().flat_map(|(_, it)| it.key_variables()).copied();
        let own = self.providers.values().filter_map(|provider| provider.key_variable.as_deref());
        own.chain(usual).map(String::from).collect()
    }
}

impl Role {
    pub const ALL: [Self; 4] = [Self::Architect, Self::Engineer, Self::Fixer, Self::Judge];

    pub fn name(self) -> &'static str {
        match self {
            Self::Architect => "architect",
            Self::Engineer => "engineer",
            Self::Fixer => "fixer",
            Self::Judge => "judge",
        }
    }
}
