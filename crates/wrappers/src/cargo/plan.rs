//! What `pathprof cargo` decides once, and hands through Cargo to each run of rustc.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use pathprof_options::{At, Options};
use pathprof_system::atomic_file;
use pathprof_toolchain::Platform;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::arguments::Arguments;
use super::config::Config;
use super::role::Role;
use super::runtime_symbols;
use super::rustc::Rustc;
use crate::cache;
use crate::tools::Tools;
use crate::words::{for_linker, joined};

// Cargo cannot see the flags that a wrapper adds. So each crate is made to depend on variables
// whose values change when that crate's flags do.

/// For crates that are linked. It names the plan's file, after a digest of what is in it.
pub const PLAN: &str = "PATHPROF_CARGO_PLAN";
/// For crates outside the workspace.
pub const DEPENDENCY_KEY: &str = "PATHPROF_CARGO_OTHERS";

/// For every crate. It is set while the crate's package is a member of the workspace.
pub fn member_key(package: &Path) -> String {
    format!("PATHPROF_CARGO_{:016X}", xxh3_64(package.as_os_str().as_bytes()))
}

/// Cargo sets this for build scripts, and so for the compilers that they start.
pub const IN_BUILD_SCRIPT: &str = "CARGO_CFG_TARGET_ARCH";

/// Where the standard library's debug information says that its sources are.
const STANDARD_LIBRARY: [&str; 2] = ["/rustc", "/rust/deps"];

const DEPENDENCY_LIST: &str = "dependencies";

#[derive(Serialize, Deserialize)]
pub struct BuildPlan {
    pub at_source: bool,
    pub keeps_unused: bool,
    pub with_dependencies: bool,
    /// The flags that make rustc link with lld, the plugin and the runtime.
    pub link_flags: Vec<OsString>,
    pub rustc_wrapper: Option<PathBuf>,
    pub rustdoc: PathBuf,
    pub target: String,
    options: OsString,
    key: String,
    members: BTreeSet<PathBuf>,
    sysroot: PathBuf,
    /// For the links to pathprof, the plans, and the list of dependencies.
    pub folder: PathBuf,
}

impl BuildPlan {
    pub fn new<'a>(
        arguments: &Arguments,
        config: Config,
        rustc: &Rustc,
        tools: &Tools,
        members: impl Iterator<Item = &'a Path>,
        target_dir: &Path,
    ) -> Result<Self> {
        let folder = target_dir.join("wrapper");
        fs_err::create_dir_all(folder.join(DEPENDENCY_LIST))?;
        let for_clang = tools.instrumenting_linker()?.into_iter().chain(for_linker(&tools.runtime));
        let for_clang = for_clang.chain([runtime_symbols::define_output_link(&folder)?.into()]);
        let mut link_flags = vec![joined("-Clinker=", &tools.clang)];
        link_flags.extend(for_clang.map(|flag| joined("-Clink-arg=", flag)));
        if arguments.options.use_profile.is_some() {
            // The plugin runs in the linker, and says there how much of the profile matched.
            link_flags.push("--force-warn=linker_messages".into());
        }
        Ok(Self {
            at_source: arguments.options.at == At::Source,
            keeps_unused: arguments.options.keeps_unused(),
            with_dependencies: arguments.with_dependencies,
            link_flags,
            rustc_wrapper: config.rustc_wrapper,
            rustdoc: config.rustdoc,
            target: Platform::host()?.rust_target.into(),
            options: arguments.options.to_list(),
            key: cache::key(tools, &arguments.options)?
                + &format!("{:016x}", xxh3_64(&fs_err::read(&tools.runtime)?)),
            members: members.map(Path::to_owned).collect(),
            sysroot: rustc.sysroot.clone(),
            folder,
        })
    }

    pub fn give_to(&self, cargo: &mut Command) -> Result<()> {
        let text = serde_json::to_vec(self).context("Cargo needs paths that are UTF-8")?;
        let file = self.folder.join(format!("plan-{:016x}.json", xxh3_64(&text)));
        atomic_file::replace(&file, |out| Ok(out.write_all(&text)?))?;
        let flags =
            format!("{} {} {}", env!("CARGO_PKG_VERSION"), self.at_source, self.keeps_unused);
        // What an outer Cargo set would make the wrapper mistake what it is compiling.
        cargo.env(PLAN, file).env_remove(IN_BUILD_SCRIPT).env_remove("CARGO_MANIFEST_DIR");
        cargo.envs(self.members.iter().map(|member| (member_key(member), &flags)));
        cargo.env(DEPENDENCY_KEY, if self.with_dependencies { &flags } else { "plain" });

        let pathprof = std::env::current_exe()?;
        for (variable, role) in [("RUSTC_WRAPPER", Role::Rustc), ("RUSTDOC", Role::Rustdoc)] {
            let link = self.folder.join(role.file_name());
            atomic_file::symlink(&pathprof, &link)?;
            cargo.env(variable, link);
        }
        Ok(())
    }

    pub fn inherited() -> Result<Self> {
        let file = std::env::var_os(PLAN).context("only `pathprof cargo` should run this link")?;
        Ok(serde_json::from_slice(&fs_err::read(PathBuf::from(file))?)?)
    }

    pub fn is_member(&self, package: &Path) -> bool {
        self.members.contains(package)
    }

    /// Records that the sources in `package` are a dependency's, for [`Self::options`].
    pub fn note_dependency(&self, package: &Path) -> Result<()> {
        // One entry does for all the packages of a registry or a vendor folder.
        let is_fetched =
            [".cargo-ok", ".cargo-checksum.json"].iter().any(|mark| package.join(mark).exists());
        let candidates = package.parent().filter(|_| is_fetched).into_iter().chain([package]);
        let holds_member =
            |folder: &&Path| self.members.iter().any(|member| member.starts_with(folder));
        let Some(folder) = candidates.into_iter().find(|folder| !holds_member(folder)) else {
            return Ok(());
        };
        let name = folder.as_os_str().as_bytes();
        let entry = self.folder.join(DEPENDENCY_LIST).join(format!("{:016x}", xxh3_64(name)));
        atomic_file::replace(&entry, |out| Ok(out.write_all(name)?))
    }

    /// The plugin's options for one link.
    ///
    /// A profiled crate holds its own copies of the generic functions that it uses. Those are left
    /// alone unless some of the profiled crates' code was inlined into them. Files are known by
    /// their names in the debug information, to which `remap` applies `--remap-path-prefix`.
    pub fn options(
        &self,
        is_executable: bool,
        remap: impl Fn(&Path) -> PathBuf,
    ) -> Result<OsString> {
        let mut foreign = BTreeSet::from(STANDARD_LIBRARY.map(PathBuf::from));
        foreign.insert(self.sysroot.join("lib/rustlib"));
        if !self.with_dependencies {
            for entry in fs_err::read_dir(self.folder.join(DEPENDENCY_LIST))? {
                // A file that is still being written has a temporary name, and may vanish.
                let name = std::fs::read(entry?.path()).unwrap_or_default();
                foreign.insert(OsString::from_vec(name).into());
            }
        }
        let mut options = Options::default();
        options.apply(&self.options)?;
        let members: Vec<_> =
            self.members.iter().flat_map(|member| [member.clone(), remap(member)]).collect();
        let remapped: Vec<_> = foreign.iter().map(|folder| remap(folder)).collect();
        foreign.extend(remapped);
        if options.is_pgo() {
            // The optimiser needs counts for all the code that it is given.
            foreign.clear();
        }
        for folder in
            foreign.iter().filter(|folder| !members.iter().any(|member| member.starts_with(folder)))
        {
            options.exclude_folder(folder)?;
        }
        if is_executable {
            options.set("link", "executable")?;
        }
        Ok(options.to_list())
    }
}
