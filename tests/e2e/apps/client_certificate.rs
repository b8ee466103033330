//! A site that wants a certificate from the user's own store, which takes NSS's tools to fill.

use super::installed;
use crate::support::{Certificates, Shell, Site, assert_has, run};

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn it_is_shown_only_to_an_origin_that_the_settings_name() {
    let (shell, site, certificates) = (Shell::new(), Site::start().await, Certificates::new().await);
    certificates.openssl("pkcs12 -export -in leaf.pem -inkey leaf.key -out leaf.p12 -passout pass:word").await;
    let (store, bundle) = (shell.0.user_path(".pki/nssdb"), certificates.path("leaf.p12"));
    std::fs::create_dir_all(&store).unwrap();
    let steps = [
        ("certutil", ["-N", "--empty-password"].as_slice()),
        ("pk12util", &["-W", "word", "-i", bundle.to_str().unwrap()]),
    ];
    for (program, words) in steps {
        let mut command = shell.0.command(installed("nss/bin").join(program));
        let (code, printed) = run(command.arg("-d").arg(&store).args(words)).await;
        assert_eq!(code, 0, "{printed}");
    }
    site.serve("index", "<title>Members</title>");
    let (named, other) = (certificates.secure(&site, true).await, certificates.secure(&site, true).await);
    let setting = format!("local.client_certificate_origins={named}");
    assert_has(&shell.ok(&["open", &format!("{named}/index"), "--set", &setting]).await, "Members");
    assert_has(
        &shell.exits(1, &["open", &format!("{other}/index"), "--timeout-ms", "3000"]).await,
        "client_certificate_origins",
    );
    assert_has(
        &shell.exits(1, &["open", &format!("{named}/index"), "--session", "plain"]).await,
        "client_certificate_origins",
    );
}
