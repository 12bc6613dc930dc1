//! `spec.taints`, on FederatedCluster and on Karmada's Cluster.

use std::collections::HashSet;

use hyperfed_apis::{Word, cluster::TaintEffect, names::Syntax};

use crate::{
    faults::{Faults, quoted},
    view::{Text, view},
};

view! {
    pub(crate) struct Taint {
        key: Text,
        value: Text,
        effect: Text,
    }
}

pub(super) fn check(taints: &[Taint], faults: &mut Faults) {
    let mut seen = HashSet::new();
    for (index, taint) in taints.iter().enumerate() {
        let path = format_args!("spec.taints[{index}]");
        faults.syntax(format_args!("{path}.key"), &taint.key, Syntax::LabelKey);
        faults.syntax(format_args!("{path}.value"), &taint.value, Syntax::LabelValue);
        faults.one_of(format_args!("{path}.effect"), &taint.effect, TaintEffect::WORDS);
        if !seen.insert((&*taint.key, &*taint.effect)) {
            faults.duplicate(path, quoted(&taint.key), "an earlier taint has the same key and effect");
        }
    }
}
