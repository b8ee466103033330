//! A certificate authority of a test's own, and HTTPS in front of a site.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tempfile::TempDir;
use tokio::net::{TcpListener, TcpStream};
use tokio::process::Command;
use tokio_rustls::TlsAcceptor;

use super::{Site, run};

/// `ca.pem`, and `leaf.pem` with `leaf.key` for 127.0.0.1, which also serves a client.
pub(crate) struct Certificates(TempDir);

impl Certificates {
    pub(crate) async fn new() -> Self {
        let made = Self(tempfile::tempdir().unwrap());
        let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        made.openssl(&format!("{new} -subj /CN=authority -keyout ca.key -out ca.pem")).await;
        let signed = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        made.openssl(&format!("{new} -subj /CN=leaf -keyout leaf.key -out leaf.pem {signed}")).await;
        made
    }

    pub(crate) async fn openssl(&self, words: &str) {
        let (code, printed) = run(Command::new("openssl").args(words.split(' ')).current_dir(&self.0)).await;
        assert_eq!(code, 0, "{printed}");
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Serves the site over HTTPS, and gives that origin.
    pub(crate) async fn secure(&self, site: &Site, demands_a_certificate: bool) -> String {
        let read = |name| CertificateDer::from_pem_file(self.path(name)).unwrap();
        let mut authorities = RootCertStore::empty();
        authorities.add(read("ca.pem")).unwrap();
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let verifier = match demands_a_certificate {
            true => WebPkiClientVerifier::builder_with_provider(authorities.into(), provider.clone()).build().unwrap(),
            false => WebPkiClientVerifier::no_client_auth(),
        };
        let key = PrivateKeyDer::from_pem_file(self.path("leaf.key")).unwrap();
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(verifier)
            .with_single_cert(vec![read("leaf.pem")], key);
        let (acceptor, listener) =
            (TlsAcceptor::from(Arc::new(config.unwrap())), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let (origin, plain) = (format!("https://{}", listener.local_addr().unwrap()), site.home.replace("http://", ""));
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (handshake, plain) = (acceptor.accept(stream), plain.clone());
                tokio::spawn(async move {
                    tokio::io::copy_bidirectional(&mut handshake.await?, &mut TcpStream::connect(plain).await?).await
                });
            }
        });
        origin
    }
}
