//! The library's methods, each with the types of its arguments and its answer.

use std::fmt;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabyard_core::action::{
    Bytes, CallPageTool, ElementReading, FillSecret, FindCandidates, Modifier, MouseButton, PageTool, Rows, Scene,
    ScrollMotion, SiteState, TakeSnapshot, Target, Type, Vitals,
};
use tabyard_core::outcome::Point;
use tabyard_core::{Secret, Selector};

use crate::answer::*;
use crate::saved::LeftDrafts;
use crate::{
    Area, Clipping, Cover, DocumentChanges, DocumentDrafts, DocumentFields, DocumentOutline, Exposure, InlineFile,
    Mask, Reason, Refusal, ShownFrame, SiteStorage, StoredPart, Transform, Wanted,
};

/// The library's number for an element. It means something only in its own document.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ElementId(pub(crate) u64);

/// One call of a library method that answers with a `T`. It serializes as the method's argument.
///
/// A `Call<()>` whose description says that it gives a node is for the library's `run` method.
#[derive(Serialize)]
pub struct Call<T> {
    method: &'static str,
    element: Option<ElementId>,
    args: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<Box<Call<()>>>,
    #[serde(skip)]
    answer: PhantomData<fn() -> T>,
}

impl<T> fmt::Debug for Call<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Call").field(&self.method).finish()
    }
}

impl<T> Call<T> {
    /// The same, followed in the same message by another call, unless it is refused. That call's refusal counts too.
    #[doc(hidden)]
    #[must_use]
    pub fn then(self, next: Call<()>) -> Self {
        Self { next: Some(next.into()), ..self }
    }

    /// The argument of the library's `answer` method, as JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

impl Call<Matches> {
    /// The elements that match a selector other than a ref.
    pub fn query(selector: &Selector) -> Result<Self, Reason> {
        match selector {
            Selector::Css(css) => Ok(Self::query_css(css)),
            Selector::Text(text) => Ok(Self::query_text(text)),
            Selector::Label(label) => Ok(Self::query_label(label)),
            Selector::Role { role, name } => Ok(Self::query_role(role, name.as_deref())),
            _ => Err(Reason::InvalidSelector),
        }
    }
}

impl<T: DeserializeOwned> Call<T> {
    /// Reads the text that the library's `answer` method gave.
    pub fn decode(&self, answer: String) -> serde_json::Result<Result<T, Refusal>> {
        let mut answer = answer.into_bytes();
        answer.truncate(answer.iter().position(|byte| *byte == b'\n').unwrap_or(answer.len()));
        crate::mend_surrogates(&mut answer);
        serde_json::from_slice(&answer)
    }
}

macro_rules! calls {
    (#[$shown:meta] { $($(#[$doc:meta])* $name:ident($($parameter:ident: $type:ty),*) -> $answer:ty = $method:literal($element:expr, $args:tt);)+ }) => {
        $(#[$shown] impl Call<$answer> {
            $(#[$doc])*
            pub fn $name($($parameter: $type),*) -> Self {
                Self { method: $method, element: $element.into(), args: json!($args), next: None, answer: PhantomData }
            }
        })+
    };
}

calls! { #[doc = "Reading."] {
/// The document's title, address and HTTP status.
about() -> About = "about"(None, null);
/// What part of the page shows.
viewport() -> Viewport = "viewport"(None, null);
/// The element that has the focus.
focused() -> Option<Focused> = "focused"(None, null);
/// Hides what is masked in a way that a copy of the page keeps.
hide_masked() -> () = "hideMasked"(None, null);
/// The frame element that is uppermost at this point.
frame_at(point: Point) -> Option<ElementId> = "frameAt"(None, point);
/// The outline of the document, or of one element.
snapshot(scope: Option<ElementId>, options: &TakeSnapshot) -> DocumentOutline = "snapshot"(scope, {
    "maxNodes": options.max_nodes,
    "interactiveOnly": options.interactive_only,
    "includeText": options.include_text.unwrap_or(!options.interactive_only),
    "boxes": options.boxes,
    "urls": options.urls,
});
/// The rendered text as Markdown.
markdown(scope: Option<ElementId>) -> Vec<Piece> = "markdown"(scope, { "hasWholeAddresses": true });
/// The sanitized markup.
html(scope: Option<ElementId>) -> String = "html"(scope, null);
/// The elements that match a CSS selector.
query_css(css: &str) -> Matches = "query"(None, { "css": css });
/// The innermost elements that have this text.
query_text(text: &str) -> Matches = "query"(None, { "text": text });
} }

// The steps of actions, which only `tabyard-engine` and its adapters take.
calls! { #[doc(hidden)] {
    /// Refuses a ref whose element has come to show another record. So does every call that aims or acts.
    confirm_unchanged(element: ElementId) -> () = "confirmUnchanged"(element, null);
    /// [`markdown`](Self::markdown) with few and short addresses.
    brief_markdown(scope: Option<ElementId>) -> Vec<Piece> = "markdown"(scope, { "hasWholeAddresses": false });
    /// The fields of this name.
    query_label(label: &str) -> Matches = "query"(None, { "label": label });
    /// The elements of this role and name.
    query_role(role: &str, name: Option<&str>) -> Matches = "query"(None, { "role": role, "name": name });
    /// The controls whose names are most like this CSS.
    similar_to_css(css: &str) -> Vec<Match> = "similarTo"(None, { "css": css });
    /// Those whose names are most like this text.
    similar_to_text(text: &str) -> Vec<Match> = "similarTo"(None, { "text": text });
    /// Sets apart what has changed before an action, and gives the frames on the screen. `None` if listeners and
    /// closed shadow roots must be revealed first.
    begin_observing(is_revealed: bool) -> Option<Vec<ShownFrame>> = "beginObserving"(None, is_revealed);
    /// The same without an answer. Revealing is left to the end of the action.
    begin_observing_unanswered() -> () = "beginObserving"(None, null);
    /// What to say of the document after an action, or `None` likewise.
    end_observing(wanted: Wanted, is_revealed: bool) -> Option<DocumentChanges> =
        "endObserving"(None, { "wants": wanted, "isRevealed": is_revealed });
    /// Lets records keep what the last action has done to them since its own end.
    review_late_effects() -> () = "reviewLateEffects"(None, null);
    /// Whether the page has set a timer since the last such call.
    has_set_timers() -> bool = "hasSetTimers"(None, null);
    /// Whether the box that the element is, labels or lies in is checked.
    checked_around(element: ElementId) -> Option<bool> = "checkedAround"(element, null);
    /// What gives the control this value.
    step_to_value(control: ElementId, value: &Secret) -> StepToValue = "stepToValue"(control, (value.expose()));
    /// The button that sends the form around a field.
    submitter_of(field: ElementId) -> Option<ElementId> = "submitterOf"(field, null);
    /// Starts to gather the rows in an element, in the list that it is one item of, or else in the page's largest.
    begin_rows(element: Option<ElementId>, is_item: bool, css: Option<&str>) -> () =
        "beginRows"(element, { "isItem": is_item, "css": css });
    /// Gathers the rows that are drawn, and scrolls on. `None` if that was all.
    more_rows(most: usize, is_paged: bool) -> Option<RowsWait> = "moreRows"(None, { "most": most, "isPaged": is_paged });
    /// Scrolls back, and gives what has been gathered.
    end_rows() -> Rows = "endRows"(None, null);
    /// A number for a ref and a name, for a control that turns the page. `None` if it is switched off.
    next_page_of(control: ElementId, found_by: Option<&str>) -> Option<(ElementId, String)> = "nextPageOf"(control, found_by);
    /// Whether the element shows a document.
    is_frame(element: ElementId) -> bool = "isFrame"(element, null);
    /// Whether a person sees the element.
    is_present(element: ElementId) -> bool = "isPresent"(element, null);

    /// A point at which the pointer reaches the element. Each `alignment` scrolls it another way first.
    aim(element: ElementId, must_be_enabled: bool, alignment: Option<u32>) -> Point =
        "aim"(element, { "mustBeEnabled": must_be_enabled, "alignment": alignment });
    /// Carries a point out of a frame, unless the frame is covered there.
    aim_through(frame: ElementId, point: Point) -> Point = "aimThrough"(frame, point);
    /// How a frame's viewport lies in this one.
    frame_transform(frame: ElementId) -> Transform = "frameTransform"(frame, null);
    /// Scrolls as much of the element into view as fits, and gives its whole box.
    bounds(element: ElementId) -> Area = "bounds"(element, false);
    /// The element's whole box, without scrolling.
    bounds_as_they_are(element: ElementId) -> Area = "boundsOf"(element, null);
    /// The part of the element that is in view, after scrolling only if none is.
    part_in_view(element: ElementId) -> Area = "bounds"(element, true);
    /// Scrolls the pane around an element or a point, or else the main one.
    scroll(element: Option<ElementId>, point: Option<Point>, motion: ScrollMotion) -> ScrollResult =
        "scroll"(element, { "motion": motion, "point": point });

    /// From now on stops any press that is not on the target; without one, any press at all.
    watch_gesture(target: Option<ElementId>) -> () = "watchGesture"(target, null);
    /// What the watch has seen.
    gesture_state() -> Gesture = "gestureState"(None, null);
    /// How far the pressed element has moved from under this point.
    follow_press(point: Point) -> Point = "followPress"(None, point);
    /// Ends the watch, and gives what it saw.
    end_gesture() -> Gesture = "endGesture"(None, null);

    /// [`aim`](Self::aim) for an engine without layout, where nothing covers anything.
    aim_blind(element: ElementId, must_be_enabled: bool) -> Point = "aimBlind"(element, must_be_enabled);
    /// [`follow_press`](Self::follow_press) for an engine without layout.
    follow_press_blind(point: Point) -> Point = "followPressBlind"(None, point);
    /// Moves the caret behind the text of the field that is ready for typing, in an engine without layout.
    put_caret_last() -> () = "putCaretLast"(None, null);
    /// Dispatches a click's events, with these keys held.
    imitate_click(element: ElementId, button: MouseButton, count: u32, modifiers: &[Modifier]) -> BoxState =
        "imitateClick"(element, { "button": button, "count": count, "modifiers": modifiers });
    /// Dispatches the events of the pointer's arrival.
    imitate_hover(element: ElementId) -> () = "imitateHover"(element, null);

    /// From now on notes a click on a link that has `download` set.
    watch_links() -> () = "watchLinks"(None, null);
    /// The address of that link, unless the page took the click for itself.
    activated_link() -> Option<String> = "activatedLink"(None, null);
    /// Fetches its file. `None` if that fails.
    fetch_link() -> Option<LinkedFile> = "fetchLink"(None, null);
    /// A file name for the document, if it is a PDF.
    name_of_pdf() -> Option<String> = "nameOfPdf"(None, null);
    /// Fetches that PDF, from the cache if it is there. `None` if that fails.
    fetch_shown() -> Option<LinkedFile> = "fetchShown"(None, null);
    /// Reads from the file that was fetched last.
    read_link(start: u64, length: usize) -> Bytes = "readLink"(None, { "start": start, "length": length });

    /// Gives an element the focus.
    focus(element: ElementId) -> () = "focus"(element, null);
    /// Focuses a field and selects what the text is to replace.
    begin_typing(element: ElementId, typing: &Type) -> TypingMethod =
        "beginTyping"(element, { "text": typing.text.expose(), "clear": typing.clear, "isFill": typing.key_by_key.is_none() });
    /// Says whose the keys are that come before the next [`reaction`](Call::reaction).
    expect_keys(are_callers: bool) -> () = "expectKeys"(None, are_callers);
    /// Pastes at the focus, without the browser's clipboard.
    paste(clipping: &Clipping) -> () = "paste"(None, clipping);
    /// Whether a click on the element follows a link.
    is_in_a_link(element: ElementId) -> bool = "isInALink"(element, null);

    /// What a script could learn here. Addresses are of use only to a session that has a secret to find in them.
    exposure(with_addresses: bool) -> Exposure = "exposure"(None, { "withAddresses": with_addresses });
    /// Says that a script of the caller's is about to run.
    expect_script() -> () = "expectScript"(None, null);
    /// Takes what the fields hold after a script as the caller's own.
    claim_values() -> () = "claimValues"(None, null);
    /// Takes the query and fragment off the document's address, which the next document would be told.
    forget_query() -> () = "forgetQuery"(None, null);
    /// Clears the list of requests that scripts can read.
    forget_requests() -> () = "forgetRequests"(None, null);
    /// Whether a service worker has served the document. It can first remove the origin's workers and their caches.
    leave_workers(remove_them: bool) -> bool = "leaveWorkers"(None, remove_them);

    /// What has been typed and chosen.
    save_drafts() -> DocumentDrafts = "saveDrafts"(None, null);
    /// Enters the drafts whose controls are there.
    restore_drafts(saved: &DocumentDrafts) -> LeftDrafts = "restoreDrafts"(None, saved);
    /// The tab's session storage, if it holds anything.
    save_session_storage() -> Option<Secret> = "saveSessionStorage"(None, null);
    /// Puts that back.
    restore_session_storage(saved: &Secret) -> () = "restoreArea"(None, { "area": "sessionStorage", "saved": saved.expose() });
    /// The origin's local storage, and those of its other stores that fit.
    save_storage(most_bytes: usize, with_caches: bool) -> SiteStorage =
        "saveStorage"(None, { "mostBytes": most_bytes, "withCaches": with_caches });
    /// Puts back the keys that are missing.
    restore_local_storage(saved: &Secret) -> () = "restoreArea"(None, { "area": "localStorage", "saved": saved.expose() });
    /// Puts back a part, unless one of its name is there.
    restore_part(part: &StoredPart) -> () =
        "restorePart"(None, { "kind": part.kind, "name": part.name, "saved": part.saved.as_ref().map(Secret::expose) });
    /// Overwrites keys and databases. Gives how many of the databases it could not, as one that `is_in_use` by a page.
    replace_storage(site: &SiteState, is_in_use: bool) -> usize = "replaceStorage"(None, {
        "local": site.local_storage.as_ref().map(Secret::expose),
        "databases": site.databases.iter().map(|(name, saved)| (name, saved.expose())).collect::<Vec<_>>(),
        "isInUse": is_in_use
    });
    /// The element in words. One that a text or CSS has found stands for the button or link around it.
    describe(element: ElementId, may_be_a_part: bool) -> Target = "describeTarget"(element, may_be_a_part);
    /// The elements that a description may mean.
    candidates(find: &FindCandidates) -> DocumentCandidates = "findCandidates"(None, find);
    /// The element's text, value and states.
    read_element(element: ElementId) -> ElementReading = "readElement"(element, null);
    /// This document and the time. From the first call on, it notes where and when it changes.
    scene() -> Scene = "sceneNow"(None, null);
    /// Whether something has come to this point, or moved there, since the scene.
    change_at(at: Point, scene: Scene) -> ChangeAtPoint = "changeAt"(None, { "at": at, "scene": scene });
    /// Says that the keys which come next are a person's, and enter this text.
    begin_persons_keys(focused: ElementId, text: &str) -> KeyTarget = "beginPersonsKeys"(focused, text);
    /// What those keys have copied.
    end_persons_keys() -> Option<String> = "endPersonsKeys"(None, null);
    /// The browser's own list or picker that is open, or that the latest input has opened.
    take_picker(is_after_input: bool) -> Option<FoundPicker> = "takePicker"(None, is_after_input);
    /// Whether one of the browser's own lists or pickers is open.
    has_open_picker() -> bool = "hasOpenPicker"(None, null);
    /// Gives that picker's control the value.
    answer_picker(value: &str) -> () = "answerPicker"(None, value);
    /// The Web Vitals, but for the slowest requests.
    vitals() -> Vitals = "vitals"(None, null);
    /// The tools that the page offers. `None` if the browser gives it no WebMCP.
    list_page_tools() -> Option<Vec<PageTool>> = "listPageTools"(None, null);
    /// Calls one of them.
    call_page_tool(call: &CallPageTool) -> ToolResult =
        "callPageTool"(None, { "name": call.name, "input": Value::from(call.input.clone()).to_string() });
    /// Notes the next keys that go down.
    watch_shortcut() -> () = "watchShortcut"(None, null);
    /// Whether the page has taken the last of them for itself.
    was_shortcut_taken() -> bool = "wasShortcutTaken"(None, null);
    /// Refuses a point at which a drop could land in a sensitive field.
    spare_secrets_at(point: Point) -> () = "spareSecretsAt"(None, point);
    /// Refuses an element that has the focus if it is, or may hide, a sensitive field. Says whether it is a field.
    spare_secret(focused: ElementId) -> bool = "spareSecret"(focused, null);
    /// Refuses an element that is or holds one.
    spare_secrets_in(element: ElementId) -> () = "spareSecretsIn"(element, null);
    /// Gives the text to a field whose method is [`TypingMethod::Assigned`].
    assign_value() -> () = "assignValue"(None, null);
    /// How many characters to take back from a field that has added the keys to the text which they were to replace.
    count_left_over() -> usize = "countLeftOver"(None, null);
    /// What the field holds, if that is not what was typed. The page hears `change` if the text is complete.
    end_typing(is_complete: bool) -> Option<String> = "endTyping"(None, is_complete);
    /// Takes the focus from the field that was typed into last, if it still has it.
    leave_typed_field() -> () = "leaveTypedField"(None, null);
    /// Takes the focus from whatever has it.
    blur() -> () = "blur"(None, null);
    /// The next keys for a control whose method is [`TypingMethod::Steps`].
    next_steps() -> Option<Steps> = "nextSteps"(None, null);
    /// What that control holds, if that is not what was typed.
    end_steps() -> Option<String> = "endSteps"(None, null);
    /// The selected text of a [`TypingMethod::Code`] editor, if it tells.
    copy_code() -> Option<String> = "copyCode"(None, null);
    /// Puts text in place of that selection. Says whether the editor took it.
    paste_code(text: &str) -> bool = "pasteCode"(None, text);
    /// Focuses one of a field's [`TypingMethod::Sections`], and gives the keys for it.
    enter_section(at: usize) -> String = "enterSection"(None, at);
    /// What the sections hold, if that is not what was typed.
    end_sections() -> Option<String> = "endSections"(None, null);
    /// The document's fields and frames, or one field.
    list_fields(only: Option<ElementId>) -> DocumentFields = "listFields"(only, null);
    /// Whether a person would notice the element: it is not faint, tiny or off the page either.
    is_seen(element: ElementId) -> bool = "isSeen"(element, null);
    /// Checks the origin and the field, and writes. Says whether the field has kept the value.
    fill_secret(element: ElementId, fill: &FillSecret) -> bool = "fillSecret"(element, {
        "origins": fill.origins,
        "text": fill.text(),
        "aliases": fill.aliases.iter().map(Secret::expose).collect::<Vec<_>>(),
        "secrecy": fill.secrecy,
    });
    /// Chooses in a `<select>`, or gives the drawn control that must be clicked instead.
    select_options(element: ElementId, wanted: &[String]) -> Selection = "selectOptions"(element, wanted);
    /// What to click so that a list of several loses a choice that is not among these labels.
    surplus_choice(control: ElementId, labels: &[String]) -> Option<Removal> = "surplusChoice"(control, labels);
    /// What to click so that a list of several loses this choice.
    remover_of_choice(control: ElementId, label: &str) -> Option<Removal> = "removerOfChoice"(control, label);
    /// An open ARIA control's option.
    find_option(control: ElementId, wanted: &str) -> FoundOption = "findOption"(control, wanted);
    /// Refuses until an ARIA control shows this label as chosen.
    confirm_choice(control: ElementId, label: &str) -> () = "confirmChoice"(control, label);
    /// Scrolls a list that draws only some options, first to its top and then down. Says whether there was more to see.
    scroll_options(control: ElementId, is_first: bool) -> bool = "scrollOptions"(control, is_first);
    /// How an ARIA control's list stands.
    list_state(control: ElementId) -> ListState = "listState"(control, null);

    /// Notes the file input that an element is or labels, and says whether there is one.
    note_file_input_of(element: ElementId) -> bool = "noteFileInputOf"(element, null);
    /// Notes the file input that is passed as a node.
    note_file_input() -> () = "noteFileInput"(None, null);
    /// Gives the noted file input as a node.
    file_input() -> () = "fileInput"(None, null);
    /// Starts to watch the noted file input.
    expect_files(count: usize) -> () = "expectFiles"(None, count);
    /// Takes one part of the bytes of one of the files to come.
    add_part(file: usize, index: usize, bytes: &Bytes) -> () = "addPart"(None, { "file": file, "index": index, "base64": bytes });
    /// Gives as a node a file input that is in no document.
    new_file_input() -> () = "newFileInput"(None, null);
    /// Reads from the file of the input that is passed as a node. Nothing if there is no such file.
    read_part(start: u64, length: usize) -> Bytes = "readPart"(None, { "start": start, "length": length });
    /// Gives the watched input these files, made of the parts that have been added.
    assign_files(files: &[InlineFile]) -> () = "assignFiles"(None, files);
    /// Whether an element would take files that are dragged over it.
    takes_drops(element: ElementId) -> bool = "takesDrops"(element, null);
    /// Drops these files on it, made of the parts that have been added.
    drop_files(element: ElementId, files: &[InlineFile]) -> () = "dropFiles"(element, files);
    /// The sizes of the files that the watched input got.
    received_sizes() -> Vec<u64> = "receivedSizes"(None, null);

    /// Draws labelled boxes over the page.
    draw_marks(marks: &[Mark]) -> () = "drawMarks"(None, marks);
    /// Removes them.
    erase_marks() -> () = "eraseMarks"(None, null);
    /// Greys out the sensitive fields that hold something, and gives the frames that may have more.
    mask_secrets(mask: Mask) -> Vec<ElementId> = "maskSecrets"(None, mask);
    /// Greys out one element, such as a frame that cannot be looked into.
    mask(element: ElementId, mask: Mask) -> () = "mask"(Some(element), mask);
    /// Shows again what this mask covers.
    unmask(mask: Mask) -> () = "unmask"(None, mask);
    /// Greys out every sensitive field for the next few seconds.
    cover_secrets() -> Cover = "coverSecrets"(None, null);
    /// Greys out one element for as long.
    cover(element: ElementId) -> Cover = "cover"(element, null);
    /// Answers once what the page has queued has run.
    next_task() -> () = "nextTask"(None, null);
    /// The same, with the field that has stopped a submit, if any.
    reaction() -> Option<String> = "reaction"(None, null);
    /// Answers once the document has changed, or soon.
    changed() -> () = "changed"(None, null);
    /// Answers once a pointer that has just moved counts as resting.
    come_to_rest() -> () = "comeToRest"(None, null);
    /// Answers once the present layout has been drawn.
    painted() -> () = "painted"(None, null);

    /// Notes that the nodes passed have pointer listeners.
    note_listeners(for_drops: bool) -> () = "noteListeners"(None, for_drops);
    /// Notes the closed shadow roots that are passed as nodes.
    note_closed_roots() -> () = "noteClosedRoots"(None, null);
    /// How many of the closed roots noted are in the document.
    count_closed_roots() -> usize = "countClosedRoots"(None, null);

    /// Gives as nodes the elements that may have an unknown shadow root.
    possible_hosts() -> () = "possibleHosts"(None, null);
    /// Gives the document as a node.
    document() -> () = "document"(None, null);
    /// Gives an element as a node.
    element(element: ElementId) -> () = "element"(element, null);
} }
