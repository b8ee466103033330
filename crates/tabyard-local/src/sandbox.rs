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
    pub(crate) fn find() -> Option<Self> {
        Self::find_with(|path| std::fs::read_to_string(path).unwrap_or_default())
    }

    fn find_with(read: impl Fn(&str) -> String) -> Option<Self> {
        let is = |name: &str, value| read(&format!("/proc/sys/{}", name.replace('.', "/"))).trim() == value;
        let is_filtered =
            || read("/proc/self/status").lines().any(|line| line.split_whitespace().eq(["Seccomp:", "2"]));
        let settings = ["user.max_user_namespaces", "kernel.unprivileged_userns_clone"];
        (settings.into_iter().find(|name| is(name, "0")).map(Self::Setting))
            .or_else(|| is_filtered().then_some(Self::Seccomp))
            .or_else(|| is("kernel.apparmor_restrict_unprivileged_userns", "1").then_some(Self::AppArmor))
    }
}

/// What to do about a browser that has ended with a complaint about its sandbox.
pub(crate) fn cure(obstacle: Option<Obstacle>, program: &Path) -> String {
    let own = match obstacle {
        Some(Obstacle::AppArmor) => format!(
            "AppArmor denies it user namespaces. As root, write `abi <abi/4.0>, profile tabyard-browser {program:?} flags=(unconfined) {{ userns, }}` to /etc/apparmor.d/tabyard-browser, and run `systemctl reload apparmor`"
        ),
        Some(Obstacle::Setting(name)) => {
            let value = if name.starts_with("user.") { 10_000 } else { 1 };
            format!("User namespaces are off. As root, run `sysctl {name}={value}`")
        }
        Some(Obstacle::Seccomp) => {
            "A filter on system calls, such as a container's, denies it user namespaces. Use a seccomp profile that allows `clone`, `unshare` and `setns`".to_owned()
        }
        None => "Its sandbox needs user namespaces, which `unshare --user true` tests".to_owned(),
    };
    // The helper needs the very calls that a filter refuses.
    if obstacle == Some(Obstacle::Seccomp) {
        return own;
    }
    format!("{own}. Or install Chrome or Chromium as a system package, which brings what its sandbox needs")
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
            ("/proc/self/status", "Seccomp:\t0\nSeccomp_filters:\t2\n", "unshare --user true"),
        ] {
            let obstacle = Obstacle::find_with(|path| if path == file { text } else { "" }.to_owned());
            let cure = cure(obstacle, Path::new("/a b/chrome"));
            assert!(cure.contains(expected) && !cure.contains("NO_SANDBOX"), "{cure}");
        }
    }
}
