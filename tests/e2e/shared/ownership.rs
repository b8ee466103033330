//! Whose tab is whose. Every case runs on both kinds of shared browser.

use futures_util::FutureExt;
use futures_util::future::join_all;
use serde_json::json;
use tabyard::ErrorCode::{AdoptNotAllowed, Blocked, NotOwner, QuotaExceeded, TabDestroyed, TargetNotFound};
use tabyard::action::OpenTab;

use super::{Person, Way, meanwhile};
use crate::support::{Agent, Page, Server, assert_has, assert_lacks, eventually, value_of};

macro_rules! on_both {
    ($($case:ident),+ $(,)?) => {$(
        mod $case {
            use super::{Person, Way};

            #[tokio::test]
            async fn on_cdp() {
                super::$case(Person::browsing(Way::Cdp).await).await;
            }

            #[tokio::test]
            async fn on_relay() {
                super::$case(Person::browsing(Way::Relay).await).await;
            }
        }
    )+};
}

on_both![
    eight_sessions_finish_their_own_forms_behind_the_users_tab,
    a_users_tab_is_adopted_by_one_main_session_and_given_back,
    popups_stay_behind_and_count_against_the_quota,
    only_the_sessions_own_sites_and_downloads_are_touched,
    raw_commands_keep_to_a_sessions_share,
    a_killed_programs_tabs_are_closed_and_its_adopted_one_is_not,
];

async fn eight_sessions_finish_their_own_forms_behind_the_users_tab(mut person: Person) {
    let agents = [person.agent().await, person.agent().await];
    let form = "<form onsubmit=\"tell(location.search.slice(1) + '-' + who.value + '-' + size.value + '-' + agree.checked); return false\">
        <input id=who><select id=size><option>S<option>L</select><input id=agree type=checkbox><button>Send</button></form>";
    let url = person.site.serve("form", form);
    let finish = async |number: usize| {
        let browser = agents[number % 2].browser.session(format!("s{number}"));
        browser.navigate(&format!("{url}?{number}")).await.unwrap();
        browser.fill("#who", &format!("name{number}")).await.unwrap();
        browser.press("x").await.unwrap();
        browser.select("#size", "L").await.unwrap();
        browser.click("#agree").await.unwrap();
        browser.click("button").await.unwrap();
        person.site.told(&format!("{number}-name{number}x-L-true")).await;
        assert_eq!(browser.screenshot().await.unwrap().size.width, 1280);
        let [own] = &browser.tabs().await.unwrap()[..] else { panic!("session {number} sees other tabs") };
        assert_eq!(own.url, format!("{url}?{number}"));
        own.id.clone()
    };
    let tabs = join_all((0..8).map(finish)).await;
    assert_eq!(person.site.requests().iter().filter(|request| request.contains("-name")).count(), 8);

    // The first is a session of the same program, and the second another's.
    for tab in &tabs[..2] {
        agents[0].fails(NotOwner, "snapshot", json!({ "targetId": tab })).await;
        agents[0].fails(NotOwner, "tab_close", json!({ "targetId": tab })).await;
    }
    let all = agents[0].ok("tabs", json!({ "scope": "all" })).await;
    let [heading, theirs] = all.lines().collect::<Vec<_>>()[..] else { panic!("{all}") };
    assert_has(heading, "Chrom");
    assert_has(heading, if person.way == Way::Relay { " through the relay:" } else { " at ws://127.0.0.1:" });
    assert_has(theirs, &format!("targetId={} [user's] [front] Theirs", person.tab));

    for agent in &agents {
        agent.browser.close_all().await.unwrap();
    }
    person.is_left_with(1).await;
    assert_eq!(person.js("[draft.value, document.visibilityState, seen]").await, json!(["unsent", "visible", []]));
    assert_eq!(person.site.hits("theirs"), 1);
}

async fn a_users_tab_is_adopted_by_one_main_session_and_given_back(mut person: Person) {
    let (main, rival, theirs) = (person.agent().await, person.agent().await, json!({ "targetId": person.tab }));
    let child = Agent::with(person.config.clone().set("role", "child")).await;
    child.fails(AdoptNotAllowed, "tabs", json!({ "scope": "all" })).await;
    child.fails(AdoptNotAllowed, "snapshot", theirs.clone()).await;
    Agent::with(person.config.clone().set("network", "public")).await.fails(Blocked, "snapshot", theirs.clone()).await;
    main.fails(NotOwner, "tab_close", theirs.clone()).await;

    // Behind the router too, their tab is found, and never taken for the active one.
    let sides = person.config.clone().set("provider", "hybrid").set("hybrid.public_backend", "local");
    let routed = Agent::with(sides.set("hybrid.local_backend", main.browser.provider())).await;
    assert_has(&routed.ok("tabs", json!({ "scope": "all", "session": "lister" })).await, &person.tab);
    assert_has(&routed.ok("snapshot", theirs.clone()).await, "unsent");
    routed.fails(NotOwner, "snapshot", json!({ "targetId": person.tab, "session": "rival" })).await;
    routed.open("").await;
    assert_eq!((routed.browser.tabs().await.unwrap().len(), person.js("document.title").await), (2, json!("Theirs")));
    routed.browser.close_all().await.unwrap();

    let width = person.js("innerWidth").await;
    let snapshot = main.ok("snapshot", theirs.clone()).await;
    assert!(snapshot.contains("unsent") && snapshot.contains("Adopted the user's tab"), "{snapshot}");
    main.ok("type", json!({ "targetId": person.tab, "selector": "#draft", "text": "edited" })).await;
    assert_eq!(person.js("[draft.value, innerWidth]").await, json!(["edited", width]));
    assert_has(&main.ok("get_cookies", json!({})).await, "theirs");
    rival.fails(NotOwner, "tab_activate", theirs.clone()).await;

    // A call that names no tab must not replace their page.
    main.open("<title>Ours</title>").await;
    assert_has(&main.ok("tabs", json!({})).await, "[adopted] Theirs");
    assert_eq!(person.js("document.title").await, "Theirs");

    // What the person opens from it is theirs.
    person.js("link.click()").await;
    person.site.requested("more").await;
    assert_lacks(&main.ok("tabs", json!({})).await, "/more");

    let given_back = main.ok("tab_close", theirs.clone()).await;
    assert!(given_back.contains("stays open") && !given_back.contains("Closed"), "{given_back}");
    rival.ok("tab_activate", theirs).await;
    rival.ok("resize", json!({ "width": 400, "height": 300 })).await;
    rival.browser.close().await.unwrap();
    // A tab behind another may draw no frame, and takes its next size only after one.
    person.command(None, "Target.activateTarget", json!({ "targetId": person.tab })).await;
    eventually("its size to return", async || person.js("innerWidth").await == width).await;

    let settings = person.open("chrome://version").await;
    assert_lacks(&main.ok("tabs", json!({ "scope": "all" })).await, &settings);
    main.fails(TargetNotFound, "snapshot", json!({ "targetId": settings })).await;

    let ours = value_of(&main.ok("tabs", json!({})).await, "targetId");
    person.command(None, "Target.closeTarget", json!({ "targetId": ours })).await;
    eventually("the close to be seen", async || !main.ok("tabs", json!({})).await.contains(&ours)).await;
    main.fails(TabDestroyed, "snapshot", json!({ "targetId": ours })).await;
    main.browser.close().await.unwrap();
    person.is_left_with(3).await;

    meanwhile::their_tab_is_given_back_at_a_page_that_the_policy_refuses(&mut person).await;
    meanwhile::their_own_dialog_is_not_answered_for_them(&mut person).await;
}

async fn popups_stay_behind_and_count_against_the_quota(mut person: Person) {
    let agent = Agent::with(person.config.clone().set("treat_as_public", "127.0.0.2").set("network", "public")).await;
    agent.site.serve("popup", "<title>Popup</title><script>onbeforeunload = () => 'Stay?'</script><button>In</button>");
    agent.site.serve("index", "<a id=link href=popup target=_blank>Link</a> <a id=plain href=popup>Plain</a>
        <button id=script onclick=\"window.open('popup')\">Script</button> <a id=private href=$OTHER/popup target=_blank>Private</a>");
    agent.ok("navigate", json!({ "url": format!("{}/index", agent.site.public) })).await;

    assert_has(&agent.ok("click", json!({ "selector": "#private" })).await, "is a private address");
    assert_lacks(&agent.ok("get_cookies", json!({})).await, "theirs");
    for tab in agent.browser.tabs().await.unwrap().iter().skip(1) {
        assert_lacks(&tab.title, "Popup");
        agent.ok("tab_close", json!({ "targetId": tab.id })).await;
    }
    for click in [
        json!({ "selector": "#link" }),
        json!({ "selector": "#script" }),
        json!({ "selector": "#plain", "modifiers": ["Control"] }),
    ] {
        let popup = value_of(&agent.ok("click", click.clone()).await, "targetId");
        assert_eq!(person.front_titles().await, ["Theirs"], "{click}");
        agent.ok("click", json!({ "targetId": popup, "selector": "button" })).await;
    }

    let opener = agent.browser.tabs().await.unwrap().remove(0).id;
    let opened = join_all([(); 3].map(|()| agent.browser.run(OpenTab::new()))).await;
    let refusals: Vec<_> = opened.into_iter().filter_map(|result| Some(result.err()?.code())).collect();
    assert_eq!(refusals, [QuotaExceeded; 2]);
    agent.fails(QuotaExceeded, "snapshot", json!({ "targetId": person.tab })).await;
    let excess = agent.ok("click", json!({ "targetId": opener, "selector": "#link" })).await;
    assert!(excess.contains("may have 5 tabs") && !excess.contains("A new tab opened"), "{excess}");
    person.is_left_with(6).await;

    // The other session keeps the connection, with whose end a relay would close the tab anyway.
    let impatient = agent.browser.session("impatient");
    impatient.tabs().await.unwrap();
    assert!(impatient.run(OpenTab::new()).now_or_never().is_none());
    impatient.run(OpenTab::new()).await.unwrap();
    agent.browser.close().await.unwrap();
    person.is_left_with(2).await;
    impatient.close().await.unwrap();
    person.is_left_with(1).await;

    meanwhile::their_new_tabs_are_not_taken_for_a_blocked_popup(&mut person).await;
}

async fn only_the_sessions_own_sites_and_downloads_are_touched(mut person: Person) {
    let agent = person.agent().await;
    agent.site.serve("rows", Page::attachment("rows.csv", "a,b"));
    agent.site.serve("framed", "");
    person.site.serve("cookies", "$COOKIES");
    agent
        .open(
            "<script>document.cookie = 'ours=1'; document.cookie = 'apart=1; Secure; Partitioned'; sessionStorage.a = 1</script>
        <iframe src=$OTHER/framed></iframe>
        <a id=here href=rows>Rows</a> <a id=apart href=rows target=_blank>Rows</a>",
        )
        .await;
    for arguments in [json!({}), json!({ "url": person.site.other })] {
        assert_lacks(&agent.ok("get_cookies", arguments).await, "theirs");
    }
    agent.ok("clear_state", json!({})).await;
    assert_eq!(agent.js("document.cookie + sessionStorage.length").await, "0");
    assert_eq!(person.js("document.cookie + ' ' + localStorage.kept").await, "theirs=1 1");

    // Their login reaches the server, however strict its cookie.
    let signed_in = agent.browser.session("signed-in");
    signed_in.navigate(&format!("{}/cookies", person.site.other)).await.unwrap();
    assert_eq!(signed_in.markdown().await.unwrap().trim(), "theirs=1");
    signed_in.close().await.unwrap();

    for link in ["here", "apart"] {
        agent.ok("download", json!({ "selector": format!("#{link}"), "path": link })).await;
        assert_eq!(std::fs::read_to_string(agent.path(link)).unwrap(), "a,b");
    }
    let folder = person.chromium.real_path("Downloads");
    meanwhile::another_program_downloads_too(&person, &agent).await;
    assert_eq!(std::fs::read_dir(&folder).into_iter().flatten().count(), 0);
    assert_has(&agent.ok("click", json!({ "selector": "#here" })).await, "goes to the user's own folder");
    eventually("their copy", async || folder.join("rows.csv").exists()).await;
    assert_eq!(person.front_titles().await, ["Theirs"]);

    meanwhile::their_download_is_neither_taken_nor_lost(&mut person, &agent).await;
}

async fn a_killed_programs_tabs_are_closed_and_its_adopted_one_is_not(mut person: Person) {
    let mut command = person.home.tabyard(&["mcp"]);
    if person.way == Way::Cdp {
        command.env("TABYARD_PROVIDER", "cdp").env("TABYARD_CDP_ENDPOINT", &person.socket);
    }
    let mut server = Server::start(&mut command).await;
    server.call("navigate", json!({ "url": person.site.home })).await;
    assert_has(&server.call("snapshot", json!({ "targetId": person.tab })).await.to_string(), "unsent");

    let next = person.agent().await;
    next.fails(NotOwner, "snapshot", json!({ "targetId": person.tab })).await;
    person.is_left_with(2).await;
    server.process.kill().await.unwrap();
    // The relay closes them at once. Without one, the next session does.
    next.ok("tabs", json!({ "session": "later" })).await;
    person.is_left_with(1).await;
    assert_has(&next.ok("snapshot", json!({ "targetId": person.tab })).await, "unsent");
}

async fn raw_commands_keep_to_a_sessions_share(person: Person) {
    let agent = Agent::with(person.config.clone().set("developer_mode", true).set("role", "child")).await;
    agent.open("<input type=file>").await;
    let raw = |method: &str, params| json!({ "method": method, "params": params });
    assert_has(&agent.ok("cdp", raw("Runtime.evaluate", json!({ "expression": "6 * 7" }))).await, "42");
    assert_lacks(&agent.ok("cdp", raw("Target.getTargets", json!({}))).await, &person.tab);
    agent.fails(AdoptNotAllowed, "cdp", json!({ "method": "DOM.getDocument", "targetId": person.tab })).await;
    for method in
        ["Network.getAllCookies", "Network.clearBrowserCookies", "Storage.getCookies", "IndexedDB.deleteDatabase"]
    {
        assert_has(&agent.fails(Blocked, "cdp", raw(method, json!({}))).await, "cookies and storage are shared");
    }
}
