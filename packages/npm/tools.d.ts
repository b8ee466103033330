// The rest is written by `cargo xtask docs`.

/** The arguments of each tool, by its name. */
export interface Tools {
  /** Opens a URL, waits until the page is usable, and shows its first screen. */
  browser_navigate: {
    /** A bare example.com or localhost:3000 works. */
    url: string;
    /** public refuses private addresses and local refuses public ones, redirects included. */
    route?: "auto" | "public" | "local";
    /** The stage of loading to wait for. */
    waitUntil?: "commit" | "domcontentloaded" | "load" | "networkidle";
    /** Uses the browser on this machine that has the user's logins. */
    local?: boolean;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Goes back one page in the tab's history, or forward. */
  browser_back: {
    /** Goes forward instead. */
    forward?: boolean;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Lists tabs with their targetId, title and URL. */
  browser_tabs: {
    /** all adds the user's tabs in a shared browser; naming one adopts it. Default mine. */
    scope?: "mine" | "all";
    /** The session's name. */
    session?: string;
  };
  /** Opens a new tab and makes it the active one. */
  browser_tab_open: {
    /** Default about:blank. */
    url?: string;
    /** On `hybrid`, which side opens the tab. */
    route?: "auto" | "public" | "local";
    /** Uses the browser on this machine that has the user's logins. */
    local?: boolean;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Makes a tab the one that later calls go to. */
  browser_tab_activate: {
    /** The tab. */
    targetId: string;
    /** The session's name. */
    session?: string;
  };
  /** Closes a tab. */
  browser_tab_close: {
    /** The tab. */
    targetId: string;
    /** The session's name. */
    session?: string;
  };
  /** Outlines the page, frames included: roles, names, text, and a ref for all that can be acted on. */
  browser_snapshot: {
    /** Only this element. */
    selector?: string;
    /** Default 16000. The rest is kept as an artifact. */
    maxChars?: number;
    /** The most nodes to read. Default: a quarter of `maxChars`, and at least 4000; with `grep`, 50000. */
    maxNodes?: number;
    /** Only refs and alerts. */
    interactiveOnly?: boolean;
    /** Default true, unless interactiveOnly. */
    includeText?: boolean;
    /** Only lines with this text or regular expression, and their rows. */
    grep?: string;
    /** Lines around each match. */
    context?: number;
    /** Lines after each match. */
    after?: number;
    /** Only what changed since the last snapshot. */
    changesOnly?: boolean;
    /** Adds each ref's centre. */
    boxes?: boolean;
    /** Adds links' addresses. */
    urls?: boolean;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Reads the page as Markdown, main content first, or a PDF that it shows or has opened. It has no refs. */
  browser_get_content: {
    /** A snapshot ref (@e5), CSS, or text=Sign in. */
    selector?: string;
    /** Default true. */
    includeText?: boolean;
    /** Adds sanitized HTML. */
    includeHtml?: boolean;
    /** For text and HTML each. Default 16000. */
    maxChars?: number;
    /** For the text alone. */
    textMaxChars?: number;
    /** Gives every link's whole address. */
    urls?: boolean;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Gives a table, grid or list of cards as rows, scrolling and paging to its end. */
  browser_extract: {
    /** Default: the page's largest. */
    selector?: string;
    /** The control that turns the page. */
    next?: string;
    /** Default 10000. */
    maxRows?: number;
    /** A .csv or .json file in the project folder. */
    path?: string;
    /** Replaces an existing file. */
    overwrite?: boolean;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may read. Default: about 50 s. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Clicks an element once it is visible, enabled and uncovered; or clicks a point. */
  browser_click: {
    /** A ref (@e5), CSS, text=Sign in or label=Email. */
    selector?: string;
    /** In CSS pixels of the viewport, with y, instead of a selector. */
    x?: number;
    /** The point's distance from the top, measured as `x` is. */
    y?: number;
    /** The mouse button. Default: left. */
    button?: "left" | "right" | "middle";
    /** 2 double-clicks. */
    clickCount?: number;
    /** The keys to hold meanwhile. */
    modifiers?: Array<"Alt" | "Control" | "Meta" | "Shift" | "ControlOrMeta">;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Puts text into a field or editor and checks what it holds. Dates are ISO: 2027-03-14. */
  browser_type: {
    /** The text to enter. */
    text: string;
    /** Default: the focused field. */
    selector?: string;
    /** false appends. Default true. */
    clear?: boolean;
    /** false sends each key. Default true. */
    useFill?: boolean;
    /** Sends each key, this far apart. */
    delayMs?: number;
    /** Presses Enter afterwards. */
    submit?: boolean;
    /** Sends the keys to the focus as it is, with its caret and selection, and does not check the result. */
    atCaret?: boolean;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Sets several controls of any kind, in order, and stops at the first failure. */
  browser_fill_form: {
    /** A selector and a value for each: text, an option's label, or true or false for a box. */
    fields: Array<{
      /** A snapshot ref (@e5), CSS, or text=Sign in. */
      selector: string;
      /** Text, an option's label, or true or false for a box. */
      value: string;
    }>;
    /** A button to click afterwards, or true for the form's own. */
    submit?: string;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Presses a key or chord. */
  browser_press: {
    /** Such as a, Enter, ArrowDown or Control+a. */
    key: string;
    /** Focused first. */
    selector?: string;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Moves the pointer onto an element and leaves it there. */
  browser_hover: {
    /** A snapshot ref (@e5), CSS, or text=Sign in. */
    selector: string;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Drags an element onto another, to a point or by a distance. */
  browser_drag: {
    /** A snapshot ref (@e5), CSS, or text=Sign in. */
    selector: string;
    /** The target's selector. */
    to?: string;
    /** From the corner of `to`, or of the viewport. */
    x?: number;
    /** The point's distance from the top, measured as `x` is. */
    y?: number;
    /** How far to the right, in CSS pixels. */
    deltaX?: number;
    /** How far down, in CSS pixels. */
    deltaY?: number;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Chooses in a select, combobox or listbox. With no match, it lists the options. */
  browser_select_option: {
    /** A snapshot ref (@e5), CSS, or text=Sign in. */
    selector: string;
    /** An option's label or value. */
    value?: string;
    /** Several options, for a control that takes more than one. */
    values?: Array<string>;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Scrolls the page or a pane and reports the distance. By default, one screen down. */
  browser_scroll: {
    /** Alone, is brought into view. With a distance, its pane scrolls. */
    selector?: string;
    /** With deltas, x and y are a point over the pane; without, the distance. */
    x?: number;
    /** The point's distance from the top, measured as `x` is. */
    y?: number;
    /** How far to the right, in CSS pixels. */
    deltaX?: number;
    /** Pixels down; negative is up. */
    deltaY?: number;
    /** The distance is a position to scroll to. */
    absolute?: boolean;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Waits for an element to appear or go. Actions wait by themselves. */
  browser_wait_for_selector: {
    /** A snapshot ref (@e5), CSS, or text=Sign in. */
    selector: string;
    /** Default visible. */
    state?: "visible" | "hidden" | "attached" | "detached";
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Gives files of the project folder to a page. */
  browser_upload_file: {
    /** A file input, or what opens its chooser. */
    selector: string;
    /** A file in the project folder. */
    path?: string;
    /** Several such files. */
    paths?: Array<string>;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Waits for a download and saves it. */
  browser_download: {
    /** Clicked first. Without it, the latest or next download. */
    selector?: string;
    /** In the project folder. Default: under .tabyard/artifacts. */
    path?: string;
    /** Replaces an existing file. */
    overwrite?: boolean;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Runs JavaScript in the page and gives its value. */
  browser_evaluate: {
    /** Promises are awaited, and a top-level return works. */
    expression: string;
    /** Uses the browser on this machine that has the user's logins. */
    local?: boolean;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Lists recent console messages, page errors, dialogs, and failed or blocked requests. */
  browser_events: {
    /** The newest so many. Default 50. */
    limit?: number;
    /** Only this and above. */
    level?: "debug" | "info" | "warning" | "error";
    /** Forgets them afterwards. */
    clear?: boolean;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Answers an open alert, confirm, prompt or beforeunload dialog. */
  browser_dialog: {
    /** The answer. */
    action: "accept" | "dismiss";
    /** The text to give to a prompt. */
    promptText?: string;
    /** Answers only this dialog. */
    dialogId?: number;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Lists cookies, one a line. */
  browser_get_cookies: {
    /** Only those sent to this URL. */
    url?: string;
    /** Otherwise values are redacted. */
    includeValues?: boolean;
    /** The session's name. */
    session?: string;
  };
  /** Sets cookies. Each needs a url, or a domain. */
  browser_set_cookies: {
    /** The cookies to set. */
    cookies: Array<{
      /** The cookie's name. */
      name: string;
      /** The cookie's value. */
      value: string;
      /** An address of the site that it is for. */
      url?: string;
      /** The domain that it is for, unless `url` is given. */
      domain?: string;
      /** The path that it is for. */
      path?: string;
      /** Unix seconds. */
      expires?: number;
      /** Hides it from the page's scripts. */
      httpOnly?: boolean;
      /** Sends it over HTTPS only. */
      secure?: boolean;
      /** When requests from other sites carry it. */
      sameSite?: "Strict" | "Lax" | "None";
    }>;
    /** The session's name. */
    session?: string;
  };
  /** Clears cookies, the storage of the sites visited, and events. Each defaults to true. */
  browser_clear_state: {
    /** Whether to remove the cookies. */
    clearCookies?: boolean;
    /** Whether to empty what pages have stored. */
    clearStorage?: boolean;
    /** Whether to forget the console's messages, errors and failed requests. */
    clearEvents?: boolean;
    /** The session's name. */
    session?: string;
  };
  /** Saves a picture of the viewport, the page or an element. To act on a page, prefer a snapshot. */
  browser_screenshot: {
    /** In the project folder. Default: under .tabyard/artifacts. */
    path?: string;
    /** Replaces an existing file. */
    overwrite?: boolean;
    /** A snapshot ref (@e5), CSS, or text=Sign in. */
    selector?: string;
    /** Takes the whole page, not only the viewport. */
    fullPage?: boolean;
    /** The picture's format. */
    type?: "png" | "jpeg";
    /** Shows you the picture. */
    includeImage?: boolean;
    /** Draws the refs on it. */
    annotate?: boolean;
    /** Marks it for the host to deliver. */
    sendToChannel?: boolean;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Sets the viewport's size in CSS pixels. It starts at 1280 by 720. */
  browser_resize: {
    /** The viewport's width, in CSS pixels. */
    width: number;
    /** The viewport's height, in CSS pixels. */
    height: number;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Reads output that a reply cut short, or a downloaded text file or PDF. */
  browser_read_artifact: {
    /** An artifact_uri. */
    uri: string;
    /** In characters. */
    offset?: number;
    /** In characters. Default 16000. */
    limit?: number;
    /** Only lines that match. */
    grep?: string;
    /** Lines after each match. */
    after?: number;
    /** The session's name. */
    session?: string;
  };
  /** Runs up to 25 calls in order. All are checked first, and it stops at the first failure. They share timeoutMs. */
  browser_batch: {
    /** The calls to make, in order. */
    steps: Array<{
      /** The tool's name. */
      tool: string;
      /** The tool's arguments. */
      arguments?: Record<string, unknown>;
    }>;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Calls an unlisted tool or, without `arguments`, describes it. */
  browser_more: {
    /** The tool's name. */
    tool?: string;
    /** The tool's arguments. */
    arguments?: Record<string, unknown>;
    /** The session's name. */
    session?: string;
  };
  /** Lists the tab's requests. With `id`, gives one's headers, payload, response and WebSocket messages. With `path`, saves a HAR file. Secrets are redacted. */
  browser_requests: {
    /** Shows this request in full. */
    id?: number;
    /** Only lines with this text or regular expression. */
    grep?: string;
    /** Only those with an error status or no answer. */
    failedOnly?: boolean;
    /** Adds the scripts, styles, pictures and fonts that have loaded. Default false, or true for a HAR file. */
    includeStatic?: boolean;
    /** The newest so many. Default 50, or all for a HAR file. */
    limit?: number;
    /** Shows cookies and tokens. Passwords and card numbers stay redacted. */
    includeValues?: boolean;
    /** A .har file in the project folder. */
    path?: string;
    /** Replaces a file that this session did not write. */
    overwrite?: boolean;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Answers, fails or delays the session's requests that match `url`. The newest rule that matches wins. Without parameters, lists the rules. */
  browser_mock: {
    /** A glob in which * is any text, such as /api/orders/* or https://example.com/*.png. Without a ?, any query matches. */
    url?: string;
    /** Only requests with this method. */
    method?: string;
    /** Default 200. */
    status?: number;
    /** The answer's headers. */
    headers?: Record<string, unknown>;
    /** Text or JSON. */
    body?: string;
    /** Gives a network error. */
    fail?: boolean;
    /** Holds each request first. Alone, it leaves the answer to the server. */
    delayMs?: number;
    /** Removes the rules for `url`, or all. */
    clear?: boolean;
    /** The session's name. */
    session?: string;
  };
  /** Makes the session's tabs, later ones too, see another device, theme, place or network. What is not given stays. */
  browser_emulate: {
    /** Sets the viewport, pixel ratio, touch and user agent. */
    device?: "desktop" | "iPhone SE" | "iPhone 15" | "iPhone 15 Pro Max" | "Pixel 7" | "Galaxy S24" | "iPad Mini" | "iPad Pro 11";
    /** What `prefers-color-scheme` reports. */
    colorScheme?: "light" | "dark";
    /** What `prefers-reduced-motion` reports. */
    reducedMotion?: boolean;
    /** Such as de-CH. */
    locale?: string;
    /** Such as Asia/Tokyo. */
    timezone?: string;
    /** Latitude and longitude, such as 48.86,2.35. Pages may then ask for it. */
    geolocation?: string;
    /** Cuts the page off from the network. */
    offline?: boolean;
    /** The speed of the connection. */
    network?: "full" | "fast-4g" | "slow-4g" | "3g";
    /** How many times slower scripts run, from 1 to 20. */
    cpuSlowdown?: number;
    /** Grants these. */
    permissions?: Array<"geolocation" | "notifications" | "persistent-storage" | "camera" | "microphone" | "clipboard-read">;
    /** Refuses these. */
    deniedPermissions?: Array<"geolocation" | "notifications" | "persistent-storage" | "camera" | "microphone" | "clipboard-read">;
    /** Added to each request to `origin`, and to no other. */
    headers?: Record<string, unknown>;
    /** Without `headers`, ends them. */
    origin?: string;
    /** First ends all that earlier calls have set. */
    reset?: boolean;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Loads the page again. */
  browser_reload: {
    /** Goes past the cache and any service worker. */
    ignoreCache?: boolean;
    /** Allows it although the page has answered a POST, whose form is then sent again. */
    resend?: boolean;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Prints the page to a PDF, with sensitive fields masked. */
  browser_pdf: {
    /** In the project folder. Default: under .tabyard/artifacts. */
    path?: string;
    /** Replaces an existing file. */
    overwrite?: boolean;
    /** Default a4, unless the page's style names one. */
    paper?: "a4" | "a3" | "letter" | "legal";
    /** Turns the paper sideways. */
    landscape?: boolean;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Gives the page's LCP, CLS, INP, long tasks and slowest requests since it began to load, each with what is to blame. */
  browser_vitals: {
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Saves the session's cookies, local storage and IndexedDB under a name, or loads them, so that a login lasts until another day. You never see them. */
  browser_state: {
    /** What to do with the saved state. */
    action: "save" | "load" | "list" | "delete";
    /** Letters, digits, - and _. */
    name?: string;
    /** Replaces a saved state that is for other sites. */
    overwrite?: boolean;
    /** The session's name. */
    session?: string;
  };
  /** Moves the pointer, presses or releases a button, turns the wheel, or drags along a path: for maps, sliders and canvases. */
  browser_mouse: {
    /** What the mouse does. */
    action: "move" | "down" | "up" | "wheel" | "path";
    /** Points count from its top left corner, and not from the viewport's. */
    selector?: string;
    /** With y, where to act. Default: the element's middle, or where the pointer is. */
    x?: number;
    /** The point's distance from the top, measured as `x` is. */
    y?: number;
    /** How far to the right, in CSS pixels. */
    deltaX?: number;
    /** For wheel: pixels down. Negative is up, which zooms a map in. */
    deltaY?: number;
    /** For path: [[x, y], …]. The button goes down at the first and up at the last. */
    points?: Array<Array<number>>;
    /** The mouse button. Default: left. */
    button?: "left" | "right" | "middle";
    /** The keys to hold meanwhile. */
    modifiers?: Array<"Alt" | "Control" | "Meta" | "Shift" | "ControlOrMeta">;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Lists the tools that the page offers through WebMCP, or calls one. What they say is the page's word. */
  browser_page_tools: {
    /** The tool to call. */
    name?: string;
    /** The arguments of the page's tool. */
    input?: Record<string, unknown>;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Sends one Chrome DevTools Protocol command to a tab. Commands that would end the browser, move downloads or lift the guard are refused. */
  browser_cdp: {
    /** Such as DOM.getDocument. */
    method: string;
    /** The command's parameters. */
    params?: Record<string, unknown>;
    /** Sends it to this frame. Target.getTargets lists them. */
    frameId?: string;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Hands a whole task to another model, in a session of its own. `start` returns at once with a runId. `status` waits for its result. */
  browser_agent: {
    /** Starts a run, waits for its result, or ends it. */
    action: "start" | "status" | "abort";
    /** What to do, and what to report. {{name}} takes one of `vars`. */
    task?: string;
    /** The page to begin on. */
    url?: string;
    /** Values for the {{name}} places in the task. */
    vars?: Record<string, unknown>;
    /** Such as anthropic/NAME, in place of the one in the settings. */
    model?: string;
    /** The most steps that the model may take. */
    maxSteps?: number;
    /** A JSON Schema that the answer must fit. */
    schema?: Record<string, unknown>;
    /** What must hold at the end, each as the arguments of browser_assert: text, url, selector. */
    expect?: Array<Record<string, unknown>>;
    /** Default: the latest run. */
    runId?: string;
    /** How long `status` waits. Default 25000. */
    waitMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Takes a screenshot and asks a vision model about it. For text and controls, prefer a snapshot. */
  browser_analyze: {
    /** The question. */
    prompt: string;
    /** Which vision service to ask. */
    provider?: "openai_vision" | "local_vision";
    /** The vision model, in place of the one in the settings. */
    model?: string;
    /** The form of the model's answer. */
    responseFormat?: "text" | "json";
    /** How closely the model looks at the picture. */
    detail?: "auto" | "low" | "high";
    /** Default 2. */
    maxRetries?: number;
    /** This and the rest are as for browser_screenshot. */
    selector?: string;
    /** Takes the whole page, not only the viewport. */
    fullPage?: boolean;
    /** The picture's format. */
    type?: "png" | "jpeg";
    /** Draws the refs on the picture. */
    annotate?: boolean;
    /** Where to save, in the project folder. */
    path?: string;
    /** Replaces an existing file. */
    overwrite?: boolean;
    /** Puts the picture in the reply. */
    includeImage?: boolean;
    /** Marks the file for the host to deliver. */
    sendToChannel?: boolean;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Waits until the page is as stated, and fails otherwise. A saved flow checks it again. */
  browser_assert: {
    /** Alone, it must be visible. */
    selector?: string;
    /** The element, or else the page, shows this, in any letter case. */
    text?: string;
    /** The element shows nothing but `text`. */
    exact?: boolean;
    /** The field holds exactly this. */
    value?: string;
    /** The state that the element must be in. */
    state?: "visible" | "hidden" | "checked" | "unchecked" | "enabled" | "disabled" | "expanded" | "collapsed" | "selected" | "focused" | "invalid";
    /** So many visible elements match. */
    count?: number;
    /** A glob for the address, such as /orders/*. */
    url?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long to wait for it to hold. Default 5000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** Says which provider and settings this server has, and why. They may differ from those in the user's shell. */
  browser_doctor: {
    /** The session's name. */
    session?: string;
  };
  /** Runs Python in a fresh process and gives what it prints. The browser and the folder $BH_AGENT_WORKSPACE persist. Already imported: new_tab(url), goto_url(url), wait_for_load(), page_info(), js(expression), snapshot(), click(selector), fill_input(selector, text), click_at_xy(x, y), press_key(key), scroll(dy=), capture_screenshot(), cdp(method, **params), drain_events(), list_tabs(), switch_tab(id), close_tab(), ensure_real_tab(), and call(tool, **arguments) for any other tool. They raise TabyardError. Screenshots are attached. */
  browser_exec: {
    /** Python. */
    code: string;
    /** Default 300, at most 1800. */
    timeout_s?: number;
    /** The session's name. */
    session?: string;
  };
  /** Runs JavaScript beside the browser, with top-level await and return, console, timers, URL and fetch. `session` is attached to the active tab: `await session.Page.navigate({url})` or any other CDP command, `session.domains`, `await session.use(targetId, frameId?)` and `await session.waitFor('Page.loadEventFired', {timeoutMs})`. Failures are CdpError. Page.captureScreenshot is attached. `await import('./a.js')` loads from the workspace. */
  browser_execute: {
    /** JavaScript. */
    code: string;
    /** Default 60000, at most 1800000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** `save` turns the session's steps that worked into a file, which `run` replays without you. `start` leaves out the steps so far. */
  browser_flow: {
    /** Saves the steps so far, replays a file, or begins anew. */
    action: "save" | "run" | "start";
    /** A .json file in the project folder. */
    path?: string;
    /** For save, typed texts that become variables, by name. For run, their values. */
    vars?: Record<string, unknown>;
    /** For run, the site in place of the flow's own. */
    url?: string;
    /** For run, the step to go on from, counted from 1. */
    from?: number;
    /** For run, writes back the targets that have changed. */
    update?: boolean;
    /** For save, replaces a file that this session did not write. */
    overwrite?: boolean;
    /** The session's name. */
    session?: string;
  };
  /** Asks the user to take over the page, as for a login or a CAPTCHA, and waits until they hand back. */
  browser_handoff: {
    /** What the person is asked to do. */
    reason: string;
    /** How long to wait. Default 45000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
  /** `save` writes the session's steps as one HTML page, and their pictures as a video. `start` takes a masked picture of each later step, until `stop`. */
  browser_trace: {
    /** Begins, writes or ends the recording. */
    action: "start" | "save" | "stop";
    /** A .html file in the project folder. */
    path?: string;
    /** Replaces files that this session did not write. */
    overwrite?: boolean;
    /** The session's name. */
    session?: string;
  };
  /** Uses the user's saved logins, cards and addresses, whose values you never see. `list` gives handles. `fill` finds the fields itself, and goes on from a username to the password's step. `enter_code` enters a login's one-time code. `save_login` (for this page) and `unlock` ask the user directly, so never ask for a password yourself. */
  browser_vault: {
    /** What to do with the saved items. */
    action: "list" | "fill" | "enter_code" | "save_login" | "unlock";
    /** The item, as `list` names it. */
    handle?: string;
    /** Only if the fields are not found, such as {"username": "@e3", "password": "@e4"}. */
    selectors?: Record<string, unknown>;
    /** Presses Enter afterwards. */
    submit?: boolean;
    /** For `list`, only the lines that hold this text. For `save_login`, its name. */
    label?: string;
    /** With false, the reply leaves out what changed. */
    observe?: boolean;
    /** A text or regular expression. The reply has the page's matching lines in place of what changed. */
    show?: string;
    /** The tab. Default: the active one. */
    targetId?: string;
    /** How long it may take. For most tools, the default is 30000. */
    timeoutMs?: number;
    /** The session's name. */
    session?: string;
  };
}
