//! What keeps the browser's sandbox from starting on Linux. It needs user namespaces, or a helper that only root can install.

use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// Ubuntu since 23.10 gives user namespaces only to programs that have an AppArmor profile.
    AppArmor,
    /// This kernel setting is 0.
    Setting(&'static str),
    /// A filter on system calls, as a container has.
    Seccomp,
}

impl Obstacle {
    pub(crate) fn all() -> Vec<Self> {
        Self::all_in(|path| std::fs::read_to_string(path).unwrap_or_default())
    }

    fn all_in(read: impl Fn(&str) -> String) -> Vec<Self> {
        let is = |name: &str, value| read(&format!("/proc/sys/{}", name.replace('.', "/"))).trim() == value;
        let is_filtered = read("/proc/self/status").lines().any(|line| line.split_whitespace().eq(["Seccomp:", "2"]));
        let settings = ["user.max_user_namespaces", "kernel.unprivileged_userns_clone"];
        (settings.into_iter().filter(|name| is(name, "0")).map(Self::Setting))
            .chain(is("kernel.apparmor_restrict_unprivileged_userns", "1").then_some(Self::AppArmor))
            .chain(is_filtered.then_some(Self::Seccomp))
            .collect()
    }

    fn cure(self, program: &Path) -> String {
        match self {
            Self::AppArmor => format!(
                "AppArmor allows them only to programs with a profile. For one, write `abi <abi/4.0>, profile tabyard-browser {program:?} flags=(unconfined) {{ userns, }}` to /etc/apparmor.d/tabyard-browser as root, and run `systemctl reload apparmor`. That allows them to any program put at that path"
            ),
            Self::Setting(name) => {
                let value = if name.starts_with("user.") { 10_000 } else { 1 };
                format!("They are off here. To turn them on, as root, run `sysctl {name}={value}`")
            }
            Self::Seccomp => {
                "System calls are filtered here. In a container, use a seccomp profile that allows `clone`, `unshare` and `setns`".to_owned()
            }
        }
    }
}

/// Whether these are the last words of a browser whose sandbox did not start. A mere warning names the sandbox too.
pub(crate) fn is_blamed_in(output: &str) -> bool {
    [
        "No usable sandbox",
        "SUID sandbox",
        "new namespace",
        "sandbox/linux/services/credentials.cc",
        "zygote_host_impl_linux.cc",
    ]
    .iter()
    .any(|words| output.contains(words))
}

pub(crate) fn cure(obstacles: &[Obstacle], program: &Path) -> String {
    let usual = "Install Chrome or Chromium as a system package, which sets up its sandbox. Otherwise the sandbox needs user namespaces, which `unshare --user true` tests";
    obstacles.iter().fold(usual.to_owned(), |text, obstacle| format!("{text}. {}", obstacle.cure(program)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_obstacle_has_its_own_cure_which_keeps_the_sandbox() {
        for (file, text, expected) in [
            ("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", r#"tabyard-browser "/a b/chrome" flags"#),
            ("/proc/sys/kernel/unprivileged_userns_clone", "0\n", "sysctl kernel.unprivileged_userns_clone=1`"),
            ("/proc/sys/user/max_user_namespaces", "0\n", "sysctl user.max_user_namespaces=10000`"),
            ("/proc/self/status", "Name:\ttabyard\nSeccomp:\t2\n", "seccomp profile"),
        ] {
            let obstacles = Obstacle::all_in(|path| if path == file { text } else { "" }.to_owned());
            let cure = cure(&obstacles, Path::new("/a b/chrome"));
            assert!(cure.contains(expected) && !cure.contains("NO_SANDBOX"), "{cure}");
        }
        assert_eq!(Obstacle::all_in(|_| "Seccomp:\t0\nSeccomp_filters:\t2\n".to_owned()), []);
    }
}
