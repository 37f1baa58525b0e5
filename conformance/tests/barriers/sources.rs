//! Finds the barriers, cache calls and flushing reads in the library crates' sources.

use std::fmt;
use std::fs;
use std::path::Path;

use barewire_models::host::Access;

use crate::trial::Call;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Barrier,
    CacheCall,
    /// A register read whose value is dropped.
    Flush,
}

impl Kind {
    pub(crate) fn of(access: Access) -> Self {
        match access {
            Access::WriteBarrier | Access::ReadBarrier => Self::Barrier,
            Access::RegisterRead(_) => Self::Flush,
            _ => Self::CacheCall,
        }
    }

    fn in_line(file: &str, code: &str) -> Option<Self> {
        let has = |calls: &[&str]| calls.iter().any(|call| code.contains(call));
        let statement = code.strip_prefix("let _ = ").unwrap_or(code);
        let callee = statement.split_once('(').map_or("", |parts| parts.0);
        let drops_value =
            code.ends_with(");") && !callee.contains(' ') && code.matches('(').count() == 1;
        let reads = [".read", ".commands", "bus.flush"].iter().any(|it| callee.ends_with(it))
            || (callee == "self.flush" && file.ends_with("/bus.rs"));
        match () {
            () if code.starts_with("//") => None,
            () if has(&[".write_barrier(", ".read_barrier("]) => Some(Self::Barrier),
            () if has(&[".sync_for_", ".give_to_device(", ".take_from_device("]) => {
                Some(Self::CacheCall)
            }
            () => (drops_value && reads).then_some(Self::Flush),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Site {
    pub(crate) kind: Kind,
    /// From the workspace's root.
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) function: String,
}

impl Site {
    pub(crate) fn makes(&self, (kind, place): Call) -> bool {
        (kind, place.line()) == (self.kind, self.line)
            && Path::new(place.file()) == Path::new(&self.file)
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:?} {}:{} {}", self.kind, self.file, self.line, self.function))
    }
}

pub(crate) fn sites() -> Vec<Site> {
    let (root, mut sites) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), Vec::new());
    for entry in fs::read_dir(&root).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        // So a new chip's crate is scanned unasked.
        let library = fs::read_to_string(root.join(&name).join("src/lib.rs"));
        if library.is_ok_and(|it| it.lines().any(|it| it == "#![no_std]")) {
            scan(&root, format!("{name}/src"), &mut sites);
        }
    }
    sites.sort();
    sites
}

fn scan(root: &Path, file: String, sites: &mut Vec<Site>) {
    if let Ok(entries) = fs::read_dir(root.join(&file)) {
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        return names.for_each(|name| scan(root, format!("{file}/{name}"), sites));
    }
    let source = fs::read_to_string(root.join(&file)).unwrap();
    let (mut function, mut is_wrapper, mut marked) = ("", false, false);
    let lines = source.lines().map(str::trim).take_while(|&code| code != "mod tests {");
    for (code, line) in lines.zip(1..) {
        marked |= code.starts_with("#[") && code.contains("track_caller");
        if let Some((_, name)) = code.split_once("fn ").filter(|_| !code.starts_with("//")) {
            function = name.split(['(', '<']).next().unwrap();
            is_wrapper = std::mem::take(&mut marked);
        }
        // What a wrapper calls counts at each call of the wrapper.
        if let Some(kind) = Kind::in_line(&file, code).filter(|_| !is_wrapper) {
            sites.push(Site { kind, file: file.clone(), line, function: function.into() });
        }
    }
}
