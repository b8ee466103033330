//! `browser_execute`.

use serde_json::{Value, json};
use tabyard::ErrorCode::{QuotaExceeded, ScriptError, Timeout};

use crate::raw::{developer, refused_methods};
use crate::support::{Agent, Page, Shop, assert_has, assert_lacks, assert_ordered, quiet};

fn code(source: &str) -> Value {
    json!({ "code": source })
}

async fn printed(agent: &Agent, source: &str) -> String {
    let reply = agent.call("execute", code(source)).await;
    assert_eq!(reply.error, None, "{}", reply.text);
    reply.value["output"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_script_orders_from_the_demo_shop() {
    let (agent, shop) = (developer().await, Shop::open().await.unwrap());
    let script = r#"
        await session.connect();
        await session.Page.navigate({ url: SHOP });
        await session.waitFor('Page.loadEventFired');
        const { root } = await session.DOM.getDocument();
        const find = (selector) => session.DOM.querySelector({ nodeId: root.nodeId, selector });
        async function click(selector) {
          const [x, y] = (await session.DOM.getBoxModel(await find(selector))).model.content;
          for (const type of ['mousePressed', 'mouseReleased'])
            await session.Input.dispatchMouseEvent({ type, x: x + 3, y: y + 3, button: 'left', clickCount: 1 });
        }
        await click('[value=sencha]');
        const fields = { email: 'buyer@example.test', address: '1 Loop Road, Zürich', card: '4242424242424242' };
        for (const [name, text] of Object.entries(fields)) {
          await session.DOM.focus(await find(`[name=${name}]`));
          await session.Input.insertText({ text });
        }
        await session.DOM.focus(await find('select'));
        await session.Input.dispatchKeyEvent({ type: 'keyDown', key: 'e', text: 'e' });
        await click('[name=terms]');
        await click('form button');
        await session.waitFor('Page.loadEventFired');
        await session.Page.captureScreenshot({ format: 'jpeg' });
        return (await session.Runtime.evaluate({ expression: 'document.title' })).result.value;"#;
    let reply = agent.call("execute", code(&script.replace("SHOP", &json!(shop.url).to_string()))).await;
    assert_eq!((reply.error, &reply.value["output"]), (None, &json!("Thank you")), "{}", reply.text);
    assert_eq!(reply.images.iter().map(|image| &image.media_type).collect::<Vec<_>>(), ["image/jpeg"]);
    assert_ordered(&shop);
}

#[tokio::test]
async fn the_console_timers_and_urls_work_as_elsewhere() {
    let agent = developer().await;
    for (source, expected) in [
        ("const loop = { a: [1n, new Set([2])] }; loop.self = loop; console.warn('é\\ud83d', loop, undefined); return null", "[warn] é\u{fffd} {\"a\":[\"1\",[2]],\"self\":\"[circular]\"} undefined\nnull"),
        ("const same = {}; return [same, same] // no loop", "[{},{}]"),
        (
            "const order = []; clearTimeout(setTimeout(() => order.push('cleared')));
            setTimeout(() => order.push('first')); setTimeout((word) => order.push(word), 0, 'second');
            queueMicrotask(() => order.push('micro'));
            await new Promise((done) => { const id = setInterval(() => order.push('tick') === 5 && done(clearInterval(id)), 1) });
            setInterval(() => {}, 1); return order.join()",
            "micro,first,second,tick,tick",
        ),
        (
            "const url = new URL('../ü?a=1+2&a=3#top', 'HTTP://Shop.test:80/x/y/'); url.searchParams.set('b', 'c&d'); url.port = 81;
            return [url, url.origin, url.searchParams.getAll('a'), URL.canParse('no'), `${new URLSearchParams({ q: '~ é' })}`]",
            r#"["http://shop.test:81/x/%C3%BC?a=1+2&a=3&b=c%26d#top","http://shop.test:81",["1 2","3"],false,"q=%7E+%C3%A9"]"#,
        ),
        ("globalThis.left = 1; return [typeof natives, typeof process, typeof require, session.domains.includes('DOM')]", r#"["undefined","undefined","undefined",true]"#),
        ("return typeof left", "undefined"),
    ] {
        assert_eq!(printed(&agent, source).await, expected);
    }
    for (source, said) in [
        ("console.log('before');\n\nnull.x", "script:3"),
        ("1;\nlet = = 2", "script:2"),
        ("setTimeout(() => { throw new Error('late') }); await new Promise(() => {})", "Error: late"),
        ("await new Promise(() => {})", "nothing is left to settle"),
        ("(function deeper() { deeper() })()", "stack size"),
        ("await session.connect('ws://127.0.0.1:9')", "`tabyard connect`"),
        ("await session.connect({ wsUrl: 'ws://127.0.0.1:9' })", "`tabyard connect`"),
    ] {
        let failure = agent.fails(ScriptError, "execute", code(source)).await;
        assert_has(&failure, said);
        assert_lacks(&failure, "tabyard:");
    }
    assert!(agent.browser.open_sessions().is_empty(), "a browser was started");
}

#[tokio::test]
async fn commands_fail_with_a_code_and_waits_take_the_right_event() {
    let agent = developer().await;
    agent.open("<title>First</title>").await;
    let script = format!(
        "const failure = (promise) => promise.then(() => 'passed', (error) => error instanceof CdpError && [error.code, typeof error.data]);
        console.log(await failure(session.DOM.nope()), await failure(session.DOM.querySelector()), await failure(session.use('none')));
        console.log(await failure(session.waitFor('Page.frameResized', {{ timeoutMs: 500 }})));
        for (const method of {:?}) if ((await failure(session.send(method)))[0] !== 'BLOCKED') console.log(method);",
        refused_methods()
    );
    let expected =
        "[-32601,\"undefined\"] [-32602,\"string\"] [\"TARGET_NOT_FOUND\",\"undefined\"]\n[\"TIMEOUT\",\"undefined\"]";
    assert_eq!(printed(&agent, &script).await, expected);
    assert_has(&agent.fails(ScriptError, "execute", code("1;\nawait session.Browser.close()")).await, "script:2");
    assert_has(&agent.fails(ScriptError, "execute", code("session.Browser.close()")).await, "[BLOCKED]");

    let waits = "const run = (expression) => session.Runtime.evaluate({ expression });
        const heard = async (options) => (await session.waitFor('Runtime.consoleAPICalled', options)).args[0].value;
        await run('console.log(`old`)');
        await run('console.log(1); console.log(2); console.log(3); console.log(4)');
        console.log(await heard(), await heard(), await heard({ predicate: ({ args }) => args[0].value > 3 }));
        await run('console.log(`unheard`)');
        console.log((await Promise.all([heard(), run('console.log(`new`)')]))[0]);
        const [first] = (await session.Target.getTargets()).targetInfos;
        await session.Target.createTarget({ url: 'data:text/html,<title>Second</title>' });
        await session.use(first.targetId);
        await Promise.all([1, 2, 3].map((n) => run(`seen.push(${n})`)));
        return (await run('document.title + seen')).result.value";
    assert_eq!(printed(&agent, waits).await, "1 2 4\nnew\nFirst1,2,3");
}

#[tokio::test]
async fn fetch_goes_only_where_the_sessions_pages_may() {
    let agent = Agent::with(quiet().set("developer_mode", true).set("deny_hosts", "localhost")).await;
    let (site, private) =
        (&agent.site, agent.site.serve("private", Page::bytes("{\"é\": 1}").header("x-kind", "data")));
    site.serve("inward", Page::redirect("$HOME/private"));
    site.serve("open", Page::bytes([0, 255]));
    let attempt = async |url: &str| {
        printed(&agent, &format!("return fetch({url:?}).then(async (got) => [got.status, ...await got.bytes()].slice(0, 3), (error) => error.code)")).await
    };
    assert_eq!(attempt(&format!("{}/open", site.public)).await, "[200,0,255]");
    for url in [&private, &format!("{}/inward", site.public), &format!("{}/private", site.other), "file:///etc/passwd"]
    {
        assert_eq!(attempt(url).await, "BLOCKED", "{url}");
    }
    assert_eq!(site.hits("private"), 0);

    site.serve("echo", Page::bytes("$COOKIES"));
    agent.open("").await;
    let script = format!(
        "const got = await fetch('{}/inward');
        const echo = await fetch(new URL('echo', got.url), {{ method: 'post', headers: {{ Cookie: 'a=1' }}, body: new Uint8Array(2) }});
        return [got.ok, got.headers.get('X-Kind'), await got.json(), await echo.text()]",
        site.public
    );
    assert_eq!(printed(&agent, &script).await, r#"[true,"data",{"é":1},"a=1"]"#);
    assert_eq!(attempt(&format!("{}/private", site.other)).await, "BLOCKED");
}

#[tokio::test]
async fn modules_come_fresh_from_the_workspace_and_from_nowhere_else() {
    let agent = developer().await;
    let workspace = agent.path(".tabyard/workspaces/default");
    std::fs::create_dir_all(workspace.join("lib")).unwrap();
    let write = |name: &str, text: &str| std::fs::write(workspace.join(name), text).unwrap();
    write("lib/a.js", "\u{feff}export { n } from './b.mjs';\r\nexport const later = await 2;\r\n");
    for n in ["1", "5"] {
        write("lib/b.mjs", &format!("export const n = {n}"));
        assert_eq!(
            printed(&agent, "const { n, later } = await import('./lib/a.js'); return n + ',' + later").await,
            format!("{n},2")
        );
    }
    write("typed.ts", "export const n: number = 1");
    write("onward.js", "import '../../../outside.js'");
    std::fs::write(agent.path("outside.js"), "").unwrap();
    std::os::unix::fs::symlink(agent.path("outside.js"), workspace.join("link.js")).unwrap();
    for (name, said) in [
        ("./typed.ts", "is TypeScript"),
        ("../../../outside.js", "outside the workspace"),
        (agent.path("outside.js").to_str().unwrap(), "outside the workspace"),
        ("./link.js", "outside the workspace"),
        ("./onward.js", "outside the workspace"),
        ("node:fs", "there are no packages"),
        ("tabyard:natives.js", "there are no packages"),
    ] {
        assert_has(&agent.fails(ScriptError, "execute", code(&format!("await import({name:?})"))).await, said);
    }
}

#[tokio::test]
async fn a_runaway_script_is_stopped_and_the_session_lives_on() {
    let agent = developer().await;
    agent.open("<title>Kept</title>").await;
    let endless = [
        "for (;;) try { for (;;); } catch {}",
        "for (;;) await null",
        "/(a*)*b/.test('a'.repeat(99))",
        "for (;;) await session.Runtime.evaluate({ expression: 'seen.push(1)' })",
    ];
    for source in endless {
        let call = json!({ "code": format!("console.log('so far'); {source}"), "timeoutMs": 1000 });
        assert_has(&agent.fails(Timeout, "execute", call).await, "so far");
    }
    agent.js("0").await;
    let count = agent.js("seen.length").await;
    for source in [
        "const all = []; for (;;) all.push(new Uint8Array(1e7))",
        "globalThis.all = []; for (;;) all.push(new Array(1e3).fill({}))",
        "for (let text = 'x'; ; ) text += text",
    ] {
        assert_has(&agent.fails(QuotaExceeded, "execute", code(source)).await, "256 MiB");
    }
    assert_has(
        &agent.fails(ScriptError, "execute", code("for (;;) session.DOM.getDocument()")).await,
        "1000 calls are under way",
    );
    assert_eq!(agent.js("[document.title, seen.length]").await, json!(["Kept", count]));
}
