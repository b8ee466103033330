//! What the vault holds once it is decrypted, as JSON.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use tabyard_core::policy::Origin;

use super::Added;
use crate::{Item, Summary};

const LONGEST_HANDLE: usize = 40;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Contents {
    pub(super) items: Vec<Item>,
}

impl Contents {
    /// Passes over what is there already, and changes no item.
    pub(super) fn add(&mut self, new: Vec<Item>) -> Added {
        let mut handles = Handles::of(&self.items);
        let mut by_origin = HashMap::<Origin, Vec<usize>>::new();
        let index = |by_origin: &mut HashMap<_, Vec<_>>, at, item: &Item| {
            item.summary.origins.iter().for_each(|origin| by_origin.entry(origin.clone()).or_default().push(at));
        };
        self.items.iter().enumerate().for_each(|(at, item)| index(&mut by_origin, at, item));
        let mut added = Added { new: Vec::new(), known: 0 };
        for mut item in new {
            let mut neighbours =
                item.summary.origins.first().and_then(|first| by_origin.get(first)).into_iter().flatten();
            if neighbours.any(|at| self.items[*at].has_all_of(&item)) {
                added.known += 1;
                continue;
            }
            handles.give(&mut item.summary);
            index(&mut by_origin, self.items.len(), &item);
            added.new.push(item.summary.clone());
            self.items.push(item);
        }
        added
    }

    pub(super) fn save(&mut self, mut item: Item) -> Summary {
        if let Some(known) = self.items.iter_mut().find(|known| known.is_same_account(&item)) {
            known.absorb(item);
            return known.summary.clone();
        }
        Handles::of(&self.items).give(&mut item.summary);
        self.items.push_mut(item).summary.clone()
    }
}

/// Names made from labels, so that a model can tell them apart.
struct Handles {
    taken: HashSet<String>,
    labels: HashSet<String>,
    last_numbers: HashMap<String, usize>,
}

impl Handles {
    fn of(items: &[Item]) -> Self {
        let (taken, labels) =
            items.iter().map(|item| (item.summary.handle.clone(), item.summary.label.clone())).unzip();
        Self { taken, labels, last_numbers: HashMap::new() }
    }

    /// A label that another item has gets the number of its handle.
    fn give(&mut self, Summary { handle, label, kind, .. }: &mut Summary) {
        let words = label.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let stem: String = words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(LONGEST_HANDLE).collect();
        let stem = if stem.is_empty() { kind.to_string() } else { stem };
        let number = self.last_numbers.entry(stem.clone()).or_insert(1);
        handle.clone_from(&stem);
        while !self.taken.insert(handle.clone()) {
            *number += 1;
            *handle = format!("{stem}-{number}");
        }
        if !self.labels.insert(label.clone()) {
            *label = format!("{label} ({})", (*number).max(2));
        }
    }
}
