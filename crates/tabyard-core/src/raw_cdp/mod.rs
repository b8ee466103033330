//! The raw-CDP feature: its actions, the rules on which commands pass, and the commands that our own actions serve.
//!
//! Nothing else in this crate knows a CDP method. The rules are here rather than in the driver because they must hold
//! above every backend, a third party's included.

pub(crate) mod action;
mod rules;
mod send;

pub(crate) use send::send;
