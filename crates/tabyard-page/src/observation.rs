//! What a document says of its changes, and the choice of the lines that a reply has room for.

use serde::{Deserialize, Serialize};
use tabyard_core::Ref;
use tabyard_core::outcome::{ChangeKind, Changes, Differences};

use crate::outline::{Line, OneLine, Row};
use crate::{ElementId, SeenScreens};

/// The characters of page text in a reply. A site's first screen and one that a scroll has asked for get more.
const BUDGET: usize = 1400;
const WHOLE_SCREEN_BUDGET: usize = 2200;
const EARLIER_BUDGET: usize = 400;
const GONE_BUDGET: usize = 80;
/// Stands in for a ref while lines are measured, so that only those which are shown get one.
const LARGE_REF: u64 = 1000;

/// What an observation is to give.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Wanted {
    /// The changes, or the screen of a document that has not been read.
    Changes,
    /// The screen.
    Screen,
    /// The changes, or the screen if there are none.
    ScreenIfUnchanged,
    /// The changes, and nothing unless a node has changed.
    Mutations,
}

/// What one document has observed.
#[derive(Debug, Deserialize)]
pub struct DocumentChanges {
    kind: ChangeKind,
    address: String,
    now: Candidates<Entry>,
    earlier: Candidates<Entry>,
    messages: Vec<String>,
    /// Its frames on the screen.
    pub frames: Vec<ShownFrame>,
}

/// A frame on the screen.
#[derive(Debug, Clone, Deserialize)]
pub struct ShownFrame {
    /// Its element.
    pub id: ElementId,
    name: String,
}

/// The lines that a reply may show.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Candidates<E> {
    entries: Vec<E>,
    omitted: usize,
    gone: Vec<String>,
    gone_count: usize,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    pub(crate) row: Row,
    rank: Rank,
    /// Whether it only says where the next lines are.
    is_context: bool,
    pub(crate) place: Option<Place>,
    /// Whether there was no room for the lines that follow it.
    #[serde(default)]
    precedes_gap: bool,
}

/// The first matters most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Rank {
    Message,
    Popup,
    Content,
    OffScreen,
    /// The later lines of a long table or menu.
    Continuation,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Place {
    /// In a header, a menu or a footer.
    Aside,
    /// In a row of a table or a list.
    Row,
}

/// The changes of a document and of the frames inside it. `D` is the backend's handle on a document.
#[derive(Debug)]
pub struct Observation<D> {
    kind: ChangeKind,
    /// The outermost document's, from its host on.
    address: String,
    now: Candidates<(D, Entry)>,
    earlier: Candidates<(D, Entry)>,
    messages: Vec<String>,
}

impl<D: Clone> Observation<D> {
    /// One document's own.
    pub fn of(document: &D, DocumentChanges { kind, address, now, earlier, messages, .. }: DocumentChanges) -> Self {
        let [now, earlier] = [now, earlier].map(|Candidates { entries, omitted, gone, gone_count }| {
            let entries = entries.into_iter().map(|entry| (document.clone(), entry)).collect();
            Candidates { entries, omitted, gone, gone_count }
        });
        Self { kind, address, now, earlier, messages }
    }

    /// Adds a frame's, under a line that names the frame.
    pub fn add_frame(&mut self, frame: &ShownFrame, mut inner: Self) {
        if self.kind == ChangeKind::Unknown && !(inner.now.entries.is_empty() && inner.now.gone.is_empty()) {
            self.kind = ChangeKind::Changes;
        }
        self.now.add_frame(frame, inner.now);
        self.earlier.add_frame(frame, inner.earlier);
        self.messages.append(&mut inner.messages);
    }

    /// Writes the lines that matter most. Refs are asked for in reading order.
    pub fn render(
        self,
        wanted: Wanted,
        seen: &mut SeenScreens,
        mut ref_of: impl FnMut(&D, ElementId) -> Ref,
    ) -> Changes {
        let Self { mut kind, address, mut now, mut earlier, messages } = self;
        let is_screen = kind == ChangeKind::Screen;
        let messages: Vec<_> = messages.iter().map(|message| OneLine(message).to_string()).collect();
        earlier.keep_within(EARLIER_BUDGET);
        let earlier = earlier.write(false, &mut ref_of);

        let is_whole_screen = is_screen && (wanted == Wanted::ScreenIfUnchanged || !seen.knows_site(&address));
        let used = messages.iter().chain(&earlier.lines).chain(now.gone.first()).map(|line| line.chars().count());
        let budget = if is_whole_screen { WHOLE_SCREEN_BUDGET } else { BUDGET } - used.sum::<usize>().min(BUDGET / 2);
        if is_screen {
            now.remove(seen.find_menus(&address, &now.all()));
            let repetitions = seen.find_repetitions(&address, &now.all());
            if wanted == Wanted::Changes && repetitions.contains(&true) {
                kind = ChangeKind::ScreenAgain;
                now.remove(repetitions);
            }
            // A part of a table's rest is of little use without the whole.
            if !is_whole_screen && now.all().iter().map(|entry| entry.length()).sum::<usize>() > budget {
                now.omit(now.all().iter().map(|entry| entry.rank == Rank::Continuation).collect());
            }
        }
        now.keep_within(budget);
        if is_screen {
            seen.note_shown(&address, now.all());
        }
        Changes::new(kind).now(now.write(is_screen, &mut ref_of)).earlier(earlier).messages(messages)
    }
}

impl<D: Clone> Candidates<(D, Entry)> {
    fn add_frame(&mut self, frame: &ShownFrame, mut inner: Self) {
        if let Some((document, Entry { rank, .. })) = inner.entries.iter().min_by_key(|(_, entry)| entry.rank) {
            let row = Row::of_frame(frame.name.clone());
            self.entries.push((
                document.clone(),
                Entry { row, rank: *rank, is_context: true, place: None, precedes_gap: false },
            ));
        }
        inner.entries.iter_mut().for_each(|(_, entry)| entry.row.depth += 1);
        self.entries.append(&mut inner.entries);
        self.gone.append(&mut inner.gone);
        self.omitted += inner.omitted;
        self.gone_count += inner.gone_count;
    }

    fn all(&self) -> Vec<&Entry> {
        self.entries.iter().map(|(_, entry)| entry).collect()
    }

    /// Keeps the entries of the first ranks that fit.
    fn keep_within(&mut self, mut budget: usize) {
        let mut ranked: Vec<_> = self.all().into_iter().enumerate().collect();
        ranked.sort_by_key(|(_, entry)| entry.rank);
        let fits = |(_, entry): &&(_, &Entry)| budget.checked_sub(entry.length()).map(|left| budget = left).is_some();
        ranked.truncate(ranked.iter().take_while(fits).count());
        while ranked.pop_if(|(_, entry)| entry.is_context).is_some() {}
        let mut are_left_out = vec![true; self.entries.len()];
        ranked.iter().for_each(|(at, _)| are_left_out[*at] = false);
        self.omit(are_left_out);
    }

    /// Takes out the marked entries for want of room.
    fn omit(&mut self, marks: Vec<bool>) {
        let gaps = marks.iter().skip(1).zip(&mut self.entries);
        gaps.for_each(|(is_next_marked, (_, entry))| entry.precedes_gap |= is_next_marked);
        self.omitted += self.remove(marks);
    }

    /// Takes out the marked entries, and counts those that said something. Their children move up a level.
    fn remove(&mut self, marks: Vec<bool>) -> usize {
        let (mut marks, mut kept_ancestors) = (marks.into_iter(), Vec::new());
        let removed = self.entries.extract_if(.., |(_, Entry { row, .. })| {
            let is_marked = marks.next() == Some(true);
            kept_ancestors.retain(|depth| *depth < row.depth);
            let depth = std::mem::replace(&mut row.depth, kept_ancestors.len());
            kept_ancestors.extend((!is_marked).then_some(depth));
            is_marked
        });
        removed.filter(|(_, entry)| !entry.is_context).count()
    }

    fn write(&self, is_screen: bool, ref_of: &mut impl FnMut(&D, ElementId) -> Ref) -> Differences {
        let line = |(document, entry): &(D, Entry)| {
            let line = entry.line(is_screen, (entry.row.id.0 != 0).then(|| ref_of(document, entry.row.id)));
            [line].into_iter().chain(entry.precedes_gap.then(|| "…".to_owned()))
        };
        Differences::new()
            .lines(self.entries.iter().flat_map(line).collect())
            .omitted(self.omitted)
            .gone(start_within(self.gone.iter().map(|line| OneLine(line).to_string()), GONE_BUDGET))
            .gone_count(self.gone_count)
    }
}

fn start_within(lines: impl Iterator<Item = String>, mut budget: usize) -> Vec<String> {
    lines.take_while(|line| budget.checked_sub(line.chars().count()).map(|left| budget = left).is_some()).collect()
}

impl Entry {
    pub(crate) fn is_message(&self) -> bool {
        self.rank == Rank::Message
    }

    pub(crate) fn length(&self) -> usize {
        let line = self.line(false, (self.row.id.0 != 0).then(|| Ref::new(LARGE_REF)));
        line.chars().count().min(Changes::LONGEST_LINE) + 1
    }

    fn line(&self, is_on_screen: bool, reference: Option<Ref>) -> String {
        let marker = if is_on_screen || self.is_context { '-' } else { '+' };
        Line { row: &self.row, marker, reference, has_children: false, fold: f64::MAX }.to_string()
    }
}
