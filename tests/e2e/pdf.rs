//! PDFs, which the full browser shows and the headless shell downloads.

use serde_json::json;
use tabyard::ErrorCode::Unsupported;

use crate::support::{Agent, Page, assert_has, value_of};

/// A page for each text.
fn pdf_of(texts: &[&str]) -> String {
    let kids: String = (0..texts.len()).map(|at| format!("{} 0 R ", 3 + 2 * at)).collect();
    let mut objects =
        vec!["<</Type/Catalog/Pages 2 0 R>>".to_owned(), format!("<</Type/Pages/Kids[{kids}]/Count {}>>", texts.len())];
    for text in texts {
        let font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>";
        objects.push(format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 300]{font}/Contents {} 0 R>>",
            objects.len() + 2
        ));
        let content = format!("BT /F 12 Tf 20 200 Td ({text}) Tj ET");
        objects.push(format!("<</Length {}>>\nstream\n{content}\nendstream", content.len()));
    }
    let (mut pdf, mut index) =
        ("%PDF-1.4\n".to_owned(), format!("xref\n0 {}\n0000000000 65535 f \n", objects.len() + 1));
    for (at, object) in objects.iter().enumerate() {
        index += &format!("{:010} 00000 n \n", pdf.len());
        pdf += &format!("{} 0 obj\n{object}\nendobj\n", at + 1);
    }
    format!("{pdf}{index}trailer<</Size {}/Root 1 0 R>>\nstartxref\n{}\n%%EOF", objects.len() + 1, pdf.len())
}

fn served(texts: &[&str]) -> Page {
    Page::bytes(pdf_of(texts)).header("content-type", "application/pdf")
}

const TEXT: &str = "--- Page 1 of 2 ---\nInvoice 17\n\n--- Page 2 of 2 ---\nTotal 4.90";

async fn reads_and_saves_what_a_link_opens(agent: Agent) {
    let (site, texts) = (&agent.site, ["Invoice 17", "Total 4.90"]);
    site.serve("plain", served(&texts));
    site.serve("once", served(&texts).header("cache-control", "no-store"));
    site.serve("posted", served(&texts));
    site.serve("scan", served(&[""]));
    let links = "<a id=plain href=plain>Plain</a> <a id=once href=once>Once</a> <a id=scan href=scan>Scan</a>
        <a id=popup href=plain target=_blank>Popup</a><form method=post action=posted><button id=posted>Post</button></form>
        <button id=blob onclick=\"fetch('plain').then((r) => r.blob()).then((b) => (location = window.URL.createObjectURL(b)))\">Blob</button>";
    for link in ["#plain", "#once", "#posted", "#blob"] {
        agent.open(links).await;
        agent.ok("click", json!({ "selector": link })).await;
        assert_has(&agent.ok("get_content", json!({})).await, TEXT);
        let saved = agent.call("download", json!({})).await;
        assert_eq!(std::fs::read_to_string(&saved.files[0].path).unwrap(), pdf_of(&texts), "{link}");
        assert_has(&agent.ok("read_artifact", json!({ "uri": value_of(&saved.text, "artifact_uri") })).await, TEXT);
    }
    assert_eq!((site.hits("once"), site.hits("posted")), (1, 1));

    for link in ["#plain", "#popup"] {
        agent.open(links).await;
        let saved = agent.call("download", json!({ "selector": link })).await;
        assert_eq!(std::fs::read_to_string(&saved.files[0].path).unwrap(), pdf_of(&texts), "{link}");
    }
    agent.open(links).await;
    agent.ok("click", json!({ "selector": "#scan" })).await;
    assert_has(&agent.fails(Unsupported, "get_content", json!({})).await, "scanned");
    agent.open("<p>Another page").await;
    assert_has(&agent.ok("get_content", json!({})).await, "Another page");
}

#[tokio::test]
async fn the_full_browser_reads_and_saves_what_a_link_opens() {
    reads_and_saves_what_a_link_opens(Agent::new().await).await;
}

#[tokio::test]
async fn the_headless_shell_reads_and_saves_what_a_link_opens() {
    reads_and_saves_what_a_link_opens(Agent::light().await).await;
}

#[tokio::test]
async fn a_pdf_that_is_asked_for_again_is_asked_for_with_its_login() {
    let agent = Agent::new().await;
    // No cache keeps this. The server puts the cookies in place of their mark, which is just as long.
    let url = agent.site.serve("mine", served(&["$COOKIES"]).header("vary", "*"));
    agent.open(Page::html("").header("set-cookie", "id=12345; HttpOnly; SameSite=Strict")).await;
    agent.ok("navigate", json!({ "url": url })).await;
    assert_has(&agent.ok("get_content", json!({})).await, "id=12345");
    agent.open("<iframe src=mine></iframe>").await;
    assert_has(&agent.ok("get_content", json!({ "selector": "iframe[src=mine]" })).await, "id=12345");
}
