//! What will be built, for which GPUs, and why. Planning starts no process.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_environment::{CrossTools, Environment};
use rocsmith_recipe::{BuildSystem, Component, Layout, Patch, Placeholder, Stack};
use rocsmith_recipe::{HipDriver, Platform, Profile, Substitution, Values};
use rocsmith_store::{Area, Inputs, Key, Store, hash_file};
use rocsmith_target::TargetList;

use crate::Sources;
use crate::source::Exclusions;

/// Raise this when the same inputs would now be built differently.
const BUILD_METHOD: u32 = 4;

/// A component to build, as far as the stack and its sources alone decide it.
#[derive(Clone)]
pub struct Task<'a> {
    pub component: &'a Component,
    pub gpus: TargetList,
    /// Requested, but not supported by this component.
    pub dropped_gpus: TargetList,
    /// Those whose files it sees, direct and indirect, in build order.
    pub dependencies: Vec<&'a Component>,
    /// For a cross build: the native components whose files it sees, in build order.
    pub visible_tools: Vec<&'a Component>,
    /// Their tasks, and those of all that it takes to build them.
    pub tools: Vec<Task<'a>>,
    /// The Debian packages that it sees beyond the base root.
    pub packages: Vec<&'a str>,
    /// It is installed in each of these. The distros' own come first.
    pub layouts: Vec<Layout>,
    /// CMake's options, with those for these GPUs.
    pub options: Values,
    pub sources: Sources<'a>,
    /// Otherwise it is only built for the sake of another, and has no results of its own.
    pub is_chosen: bool,
}

/// The tasks for the named components and their dependencies, in build order. All are chosen.
pub fn tasks<'a>(
    stack: &'a Stack,
    names: &[String],
    requested: &TargetList,
    store: &Store,
) -> Result<Vec<Task<'a>>> {
    let excluded = Exclusions::of(stack, store);
    let task = |component| Task::among(stack, component, requested, store, &excluded);
    stack.select(names)?.into_iter().map(task).collect()
}

impl<'a> Task<'a> {
    pub(crate) fn new(
        stack: &'a Stack,
        component: &'a Component,
        requested: &TargetList,
        store: &Store,
    ) -> Result<Self> {
        Task::among(stack, component, requested, store, &Exclusions::of(stack, store))
    }

    fn among(
        stack: &'a Stack,
        component: &'a Component,
        requested: &TargetList,
        store: &Store,
        excluded: &Exclusions,
    ) -> Result<Self> {
        component.gpus_among(requested)?;
        check_platform(component)?;
        let tools = match &component.native_tools[..] {
            [] => Vec::new(),
            names => tasks(stack.native(), names, requested, store)?,
        };
        let dependencies = stack.visible_to(component)?;
        let visible_tools = stack.native_tools_of(component)?;
        let task = Task {
            packages: component.packages_beside(dependencies.iter().chain(&visible_tools).copied()),
            component,
            tools,
            visible_tools,
            gpus: TargetList::default(),
            dropped_gpus: TargetList::default(),
            dependencies,
            layouts: Layout::all_of(component.platform),
            options: Values::new(),
            sources: Sources::read_for(Purpose::Install, component, excluded)?,
            is_chosen: true,
        };
        task.for_gpus(requested)
    }

    /// The one of its layouts in which builds and tests in `environment` use it.
    pub fn own_layout(&self, environment: &Environment<'_>) -> Layout {
        match self.component.platform {
            Platform::Linux => environment.layout(),
            Platform::Windows => Layout::Windows,
        }
    }

    /// Fails if the component supports none of them.
    pub(crate) fn for_gpus(&self, requested: &TargetList) -> Result<Task<'a>> {
        let gpus = self.component.gpus_among(requested)?;
        let options = self.component.build.cmake().map(|cmake| cmake.options_for(&gpus));
        Ok(Task {
            dropped_gpus: requested.difference(&gpus),
            options: options.transpose()?.unwrap_or_default(),
            gpus,
            ..self.clone()
        })
    }
}

fn check_platform(component: &Component) -> Result<()> {
    let (build, file) = (&component.build, component.file.display());
    let (what, instead) = match component.platform {
        Platform::Windows if build.is_python() => (
            "a Python component cannot be built for Windows",
            "name the other components; in their `build-depends` it serves a cross build".into(),
        ),
        it if it.is_foreign() && build.compiler == HipDriver::Hipcc => (
            "hipcc cannot build for Windows on Linux",
            format!("remove `compiler` from {file}, and have the project link `hip::device`"),
        ),
        it if it.is_foreign() && build.profile == Profile::Asan => {
            ("MinGW has no AddressSanitizer", "choose another `--variant`".into())
        }
        Platform::Windows if build.profile == Profile::Coverage => {
            ("lines are counted on Linux only", "choose another `--variant`".into())
        }
        _ => return Ok(()),
    };
    Err(Error::bad_input(what).prefixed(&component.name).help(instead))
}

/// What a build is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Install,
    Tests,
    /// To be run by a cross build.
    Tool,
}

pub struct Plan<'a> {
    pub steps: Vec<Planned<'a>>,
    /// What the user set `SOURCE_DATE_EPOCH` to.
    source_date_epoch: Option<u64>,
}

#[derive(Clone)]
pub struct Planned<'a> {
    pub task: Task<'a>,
    pub inputs: Inputs,
    pub key: Key,
    pub state: State,
    /// Those of its last build, which `state` was explained by.
    pub last_inputs: Option<Inputs>,
    /// Stays the same for as long as a configured build folder can be used again.
    pub(crate) configuration: Key,
    /// Names this component of this stack in the cache, whatever its inputs.
    pub(crate) identity: Key,
    pub(crate) purpose: Purpose,
    /// The plans of the task's tools.
    pub(crate) tools: Vec<Planned<'a>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum State {
    Cached,
    Build { reason: String },
}

/// The user's, or else always 2000-01-01.
pub(crate) fn timestamp(source_date_epoch: Option<u64>) -> u64 {
    source_date_epoch.unwrap_or(946_684_800)
}

impl<'a> Plan<'a> {
    /// The time that builds and packages see.
    pub fn timestamp(&self) -> u64 {
        timestamp(self.source_date_epoch)
    }

    pub fn new(
        tasks: Vec<Task<'a>>,
        environment: &Environment<'_>,
        store: &Store,
        source_date_epoch: Option<u64>,
    ) -> Result<Self> {
        let (mut keys, mut configurations) = (BTreeMap::new(), BTreeMap::new());
        let (mut steps, mut roots) = (Vec::new(), BTreeMap::new());
        for task in tasks {
            let name = task.component.name.as_str();
            // A root's key covers hundreds of packages, and most components share one.
            let root: &Key = match roots.entry(task.packages.clone()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(environment.key(&task.packages)?),
            };
            let mut configuration = inputs(&task, Scope::Configuration, root, &configurations)?;
            let mut inputs = inputs(&task, Scope::Result, root, &keys)?;
            let mut tools = Plan::new(task.tools.clone(), environment, store, source_date_epoch)?;
            for tool in &mut tools.steps {
                tool.purpose = Purpose::Tool;
                let label = format!("the tool {}", tool.task.component.name);
                configuration.add(&label, &tool.configuration);
                inputs.add(label, &tool.key);
            }
            let configuration = configuration.key();
            inputs.add_each("SOURCE_DATE_EPOCH", source_date_epoch);
            let key = inputs.key();
            keys.insert(name, key.clone());
            configurations.insert(name, configuration.clone());
            let identity = Inputs::default()
                .add("recipe", task.component.file.display())
                .add_each("variant", &task.component.build.variant)
                .add_each("cross", task.component.platform.is_foreign().then_some("windows"))
                .key();
            let (state, last_inputs) = match store.find(Area::Components, &key) {
                Some(_) => (State::Cached, None),
                None => {
                    let last = last_inputs(store, &identity);
                    (State::Build { reason: reason(&inputs, last.as_ref()) }, last)
                }
            };
            let purpose = Purpose::Install;
            steps.push(Planned {
                task,
                inputs,
                key,
                state,
                last_inputs,
                configuration,
                identity,
                purpose,
                tools: tools.steps,
            });
        }
        Ok(Plan { steps, source_date_epoch })
    }
}

impl<'a> Planned<'a> {
    /// The plan for `task`, which builds this component's tests. `what` says which of them.
    pub(crate) fn for_tests(&self, task: Task<'a>, root: &Key, what: &str) -> Planned<'a> {
        let [mut inputs, configuration] =
            [(Scope::Result, &self.key), (Scope::Configuration, &self.configuration)].map(
                |(scope, own)| {
                    let mut inputs = Inputs::default();
                    inputs.add("the component", own).add("the environment", root);
                    add_build(&mut inputs, &task);
                    task.sources.add_to(&mut inputs, scope);
                    inputs
                },
            );
        inputs.add("the tests", what).add("the GPU list", &task.gpus);
        Planned {
            key: inputs.key(),
            state: State::Build { reason: "its tests are needed".into() },
            last_inputs: None,
            configuration: configuration.key(),
            identity: Inputs::default().add("the tests of", &self.identity).key(),
            purpose: Purpose::Tests,
            tools: self.tools.clone(),
            inputs,
            task,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    /// All that a component's installed tree depends on.
    Result,
    /// The same without the GPU list and the text of C, C++ and HIP files.
    Configuration,
}

pub(crate) fn inputs(
    task: &Task<'_>,
    scope: Scope,
    environment: &Key,
    built: &BTreeMap<&str, Key>,
) -> Result<Inputs> {
    let component = task.component;
    let mut inputs = Inputs::default();
    inputs
        .add("rocsmith", format!("{} {BUILD_METHOD}", env!("CARGO_PKG_VERSION")))
        .add("the environment", environment)
        .add_each("the GPU list", (scope == Scope::Result).then_some(&task.gpus))
        .add_each("the cross tools", component.platform.is_foreign().then(CrossTools::method))
        .add("the version", &component.version)
        .add_each("the licence files", component.license_files.iter().map(|file| file.display()))
        .add_each("the install map", component.install.iter().map(|rule| &rule.value));
    if scope == Scope::Result {
        inputs.add_each("the prefixes", task.layouts.iter().map(|layout| layout.prefix()));
    }
    add_build(&mut inputs, task);
    for patch in &component.patches {
        let Patch { strip, fuzz, folder, file, .. } = &patch.value;
        let how = format!("-p{strip} -F{fuzz} ./{}", folder.display());
        inputs.add("the patches", format!("{how} {}", hash_file(file)?));
    }
    for Substitution { file, find, with } in component.tree.substitutions.iter().map(|it| &it.value)
    {
        inputs.add("the substitutions", file.display());
        inputs.add("the substitutions", find).add("the substitutions", with);
    }
    inputs.add_each("the git tag", &component.tree.git_tag);
    inputs.add_each("the unneeded pointers", &component.tree.unneeded_pointers);
    for dependency in &task.dependencies {
        inputs.add(format!("the dependency {}", dependency.name), &built[dependency.name.as_str()]);
    }
    task.sources.add_to(&mut inputs, scope);
    Ok(inputs)
}

fn add_build(inputs: &mut Inputs, task: &Task<'_>) {
    let build = &task.component.build;
    inputs
        .add("the build system", build.system.name())
        .add("the hardening", build.hardening)
        .add("the debug information", build.debug_info)
        .add("the compiler", format!("{:?}", build.compiler))
        .add("the variant's base", build.profile.name())
        .add_each(
            "the GPU separator",
            [Placeholder::Gpus, Placeholder::GpuList].map(|it| build.separator(it)),
        );
    for (kind, commands) in
        [("command", &build.commands), ("install command", &build.install_commands)]
    {
        for (index, command) in commands.iter().enumerate() {
            inputs.add_each(&format!("{kind} {}", index + 1), command);
        }
    }
    for (kind, values) in [("option", &task.options), ("variable", &build.env)] {
        for (name, value) in values {
            inputs.add(format!("the {kind} {name}"), value);
        }
    }
    match &build.system {
        BuildSystem::Cmake(cmake) => {
            inputs
                .add_each("the precompiled headers", &cmake.precompile)
                .add_each("the project's folder", cmake.dir.iter().map(|dir| dir.display()))
                .add_each("the targets", &cmake.targets)
                .add_each("the installed parts", &cmake.install_components);
        }
        BuildSystem::Cargo(cargo) => {
            inputs.add("the crate", &cargo.crate_name).add_each("the features", &cargo.features);
        }
        BuildSystem::Python | BuildSystem::Script => {}
    }
}

pub(crate) fn last_inputs_path(store: &Store, identity: &Key) -> std::path::PathBuf {
    store.path(Area::Work, format!("{identity}.json"))
}

fn last_inputs(store: &Store, identity: &Key) -> Option<Inputs> {
    serde_json::from_slice(&std::fs::read(last_inputs_path(store, identity)).ok()?).ok()
}

fn reason(inputs: &Inputs, last: Option<&Inputs>) -> String {
    const MOST_NAMED: usize = 3;
    let changed = last.map(|last| inputs.changed_since(last)).unwrap_or_default();
    match changed.len() {
        0 => "it is not in the cache".into(),
        1..=MOST_NAMED => format!("{} changed", changed.join(" and ")),
        count => {
            format!("{} and {} more changed", changed[..MOST_NAMED].join(", "), count - MOST_NAMED)
        }
    }
}
