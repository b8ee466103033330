//! tabyard against a real Chromium and real servers, all on loopback.

#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod agent;
mod apps;
mod attach;
mod camofox;
mod clipboard;
mod command;
mod conformance;
mod connect;
mod content;
mod controller;
mod dialogs;
mod docs;
mod downloads;
mod embedding;
mod escapes;
mod evaluate;
mod examples;
mod faults;
mod files;
#[cfg(target_os = "linux")]
mod floods;
mod folders;
mod forms;
mod frames;
mod hosted;
mod hybrid;
mod javascript;
mod launch;
mod lightpanda;
mod live;
mod mcp;
mod navigation;
mod pointer;
mod policy;
mod python;
mod raw;
mod real_profile;
mod records;
mod refs;
mod replies;
mod secrets;
mod senders;
mod sessions;
mod shared;
mod shell;
mod sleep;
mod snapshot;
mod soak;
mod stand_in;
mod support;
mod tabs;
mod unreadable;
mod vault;
mod widgets;
