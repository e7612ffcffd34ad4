//! Groups files whose paths differ only in the target, and knows what such a name promises.

use std::collections::BTreeMap;

use rocsmith_target::{Target, TargetList};

use crate::File;

/// Here a target in a name says what a text is about. Nothing is loaded from these folders.
const TEXT_FOLDERS: [&str; 6] = ["doc", "include", "licenses", "lintian", "man", "src"];

/// Files that serve the GPUs between them, such as `Kernels-*.hsaco`.
pub(crate) struct Family<'a> {
    /// The text of the path around its targets.
    pieces: Vec<&'a str>,
    pub members: Vec<&'a File>,
}

/// Splits `text` into the targets that it names and the pieces around them.
pub(crate) fn split(mut text: &str) -> (TargetList, Vec<&str>) {
    let (mut targets, mut pieces) = (TargetList::default(), Vec::new());
    while let Some((target, span)) = Target::find_in(text) {
        targets.extend([target]);
        pieces.push(&text[..span.start]);
        text = &text[span.end..];
    }
    pieces.push(text);
    (targets, pieces)
}

impl File {
    /// The targets in the file's own name, leaving out its folders.
    pub(crate) fn named_targets(&self) -> TargetList {
        split(self.name()).0
    }

    /// The text of the path around its targets.
    fn path_pieces(&self) -> Vec<&str> {
        self.pieces_of(&self.path)
    }

    /// What the members of a family share. They may lie in packages whose names differ only in a
    /// GPU or in a family of GPUs, such as `libfoo1-gfx110x`.
    fn family_key(&self) -> (String, Vec<&str>) {
        let inside = self.installed_folder().len() + self.name().len();
        let (package, path) = self.path.split_at(self.path.len() - inside);
        let package = match &self.package_title {
            Some(title) if self.is_split_off() && !package.is_empty() => {
                let folder = package.trim_end_matches('/').rsplit_once('/').unwrap_or_default().0;
                format!("{folder}/{title}")
            }
            _ => package.into(),
        };
        let without_gpu = package.rsplit_once("-gfx").map(|(start, gpu)| {
            let rest = gpu.trim_start_matches(char::is_alphanumeric);
            let rest = rest.split_once("-generic").map_or(rest, |(_, rest)| rest);
            format!("{start}-gfx{rest}")
        });
        (without_gpu.unwrap_or(package), self.pieces_of(path))
    }

    /// Whether it is in a package of one GPU's data. Only an archive has no name but its file's.
    fn is_split_off(&self) -> bool {
        let name = self.package_title.as_ref().or(self.package.as_ref());
        name.is_some_and(|name| name.contains("-gfx"))
    }

    fn pieces_of<'p>(&self, path: &'p str) -> Vec<&'p str> {
        let (named, pieces) = split(path);
        // A file for a GPU that is newer than the table of processors still has its family.
        let is_for_unknown_gpu = named.is_empty() && self.code.targets().is_empty();
        match path.rsplit_once("gfx") {
            Some((before, rest)) if is_for_unknown_gpu => {
                vec![before, rest.trim_start_matches(char::is_alphanumeric)]
            }
            _ => pieces,
        }
    }

    pub(crate) fn is_per_target_data(&self) -> bool {
        !self.named_targets().is_empty()
            && !self.installed_folder().split('/').any(|part| TEXT_FOLDERS.contains(&part))
    }

    /// The targets that it has code for or, if it is data, that it is named after.
    pub(crate) fn served_targets(&self) -> TargetList {
        if self.code.bundles.is_empty() { self.named_targets() } else { self.code.targets() }
    }

    pub(crate) fn serves(&self, device: Target) -> bool {
        match &self.code.bundles[..] {
            [] => self.named_targets().covers(device),
            bundles => bundles.iter().all(|bundle| bundle.targets().covers(device)),
        }
    }
}

impl<'a> Family<'a> {
    /// The families among `files`. A file with code but no target in its path is one alone.
    pub fn group(files: &[&'a File]) -> Vec<Family<'a>> {
        let mut groups = BTreeMap::<_, Vec<&File>>::new();
        for file in files {
            if !file.code.bundles.is_empty() || file.is_per_target_data() {
                groups.entry(file.family_key()).or_default().push(file);
            }
        }
        let family = |members: Vec<&'a File>| Family { pieces: members[0].path_pieces(), members };
        groups.into_values().map(family).collect()
    }

    pub fn targets(&self) -> TargetList {
        let mut targets = TargetList::default();
        for member in &self.members {
            targets.extend(&member.served_targets());
        }
        targets
    }

    /// The paths that would serve those devices of `gpu` that no member serves.
    /// A member has such a path if its code falls short.
    pub fn unserved_paths(&self, gpu: Target) -> Vec<String> {
        let mut devices = gpu.devices();
        devices.retain(|&device| !self.members.iter().any(|member| member.serves(device)));
        let mut paths: Vec<_> = devices.into_iter().map(|device| self.path_for(device)).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    /// Spelled with the features that the members for the same processor spell out.
    fn path_for(&self, device: Target) -> String {
        let siblings: Vec<Target> = (self.members.iter())
            .flat_map(|member| split(&member.path).0.iter().collect::<Vec<_>>())
            .filter(|named| named.processor() == device.processor())
            .collect();
        let if_spelled = |feature: fn(Target) -> Option<bool>| {
            feature(device).filter(|_| siblings.iter().any(|&named| feature(named).is_some()))
        };
        let (sramecc, xnack) = (if_spelled(Target::sramecc), if_spelled(Target::xnack));
        self.pieces.join(&Target::new(device.processor(), sramecc, xnack).file_name())
    }
}

/// The folders that hold Tensile's untuned catalogs, which serve every GPU.
pub(crate) struct TensileFallbacks<'a>(Vec<&'a str>);

impl<'a> TensileFallbacks<'a> {
    pub fn among(files: &'a [File]) -> Self {
        let catalogs = files.iter().filter(|file| {
            // A package of one GPU's data has only the kernels; their catalog is in the main one.
            let mark = if file.is_split_off() { "_fallback" } else { "_fallback." };
            file.name().starts_with("TensileLibrary_") && file.name().contains(mark)
        });
        TensileFallbacks(catalogs.map(File::installed_folder).collect())
    }

    /// Tensile writes a problem's tuned files only for the GPUs that it was tuned on.
    /// The others use the fallback, so they lack nothing.
    pub fn stand_in_for(&self, family: &Family) -> bool {
        family.members.iter().all(|file| {
            file.name().starts_with("TensileLibrary_Type_")
                && !file.name().contains("_fallback")
                && self.0.iter().any(|folder| file.installed_folder().starts_with(folder))
        })
    }
}
