//! Karmada's `spec.resourceModels`: grades whose ranges must follow each other with no gap and no overlap.

use std::{
    fmt::{self, Display},
    ops::ControlFlow,
};

use hyperfed_apis::quantity::Quantity;

use crate::{
    findings::Findings,
    message::{quoted, shown},
    path::Path,
    rule::rules,
    view::{List, Scalar, Text, amount, view},
};

static MODELS: Path = Path::new("spec.resourceModels");

rules! {
    /// Karmada could not grade the cluster's nodes. The grades must be distinct, and have the same resources in the
    /// same order. Each range's `max` is above its `min`, which equals the `max` of the grade below. The lowest `min`
    /// and the highest `max` only have to be quantities. Only the first fault between grades is reported.
    INVALID_RESOURCE_MODEL = deny("karmada/invalid-resource-model", "The ranges in `spec.resourceModels` are malformed, overlap or leave a gap.");
}

view! {
    pub(super) struct Model {
        grade: Option<u64>,
        ranges: List<Range>,
    }

    struct Range {
        name: Text,
        min: Scalar,
        max: Scalar,
    }
}

/// A model with its quantities read, and its place in the list as the user wrote it.
struct Grade<'a> {
    index: usize,
    grade: u64,
    ranges: Vec<Span<'a>>,
}

struct Span<'a> {
    written: &'a Range,
    min: Quantity,
    max: Quantity,
}

pub(super) fn check(models: &[Model], findings: &mut Findings) {
    let read: Vec<_> = models.iter().enumerate().map(|(index, model)| Grade::read(index, model, findings)).collect();
    let Some(mut grades) = read.into_iter().collect::<Option<Vec<_>>>() else { return };
    grades.sort_by_key(|model| model.grade);
    // Karmada overwrites the outer bounds, so what was written there does not matter.
    grades.first_mut().into_iter().flat_map(|first| &mut first.ranges).for_each(|span| span.min = Quantity::ZERO);
    grades.last_mut().into_iter().flat_map(|last| &mut last.ranges).for_each(|span| span.max = Quantity::MAX);

    // One mistake puts every later grade out of step, so only the first is reported.
    let mut lower = None;
    _ = grades.iter().try_for_each(|grade| grade.check(lower.replace(grade), findings));
}

impl<'a> Grade<'a> {
    fn read(index: usize, model: &'a Model, findings: &mut Findings) -> Option<Self> {
        let path = MODELS.index(index);
        let ranges = path.field("ranges");
        let spans = model.ranges.iter().enumerate().map(|(range, written)| {
            let [min, max] = [("min", &written.min), ("max", &written.max)].map(|(bound, value)| {
                let quantity = Quantity::from_json(value);
                if quantity.is_none() {
                    let detail = format_args!("must be {}", amount::EXPECTED);
                    findings.invalid(INVALID_RESOURCE_MODEL, ranges.index(range).field(bound), shown(value), detail);
                }
                quantity
            });
            Some(Span { written, min: min?, max: max? })
        });
        let spans: Vec<_> = spans.collect();
        Some(Self { index, grade: model.grade.unwrap_or(0), ranges: spans.into_iter().collect::<Option<_>>()? })
    }

    /// Stops at the first fault.
    fn check(&self, lower: Option<&Self>, findings: &mut Findings) -> ControlFlow<()> {
        let mut report = |field: Path, value: &dyn Display, detail: fmt::Arguments| {
            findings.invalid(INVALID_RESOURCE_MODEL, field, value, detail);
            ControlFlow::Break(())
        };
        let model = MODELS.index(self.index);
        let ranges = model.field("ranges");
        if let Some(lower) = lower {
            if lower.grade == self.grade {
                let detail =
                    format_args!("spec.resourceModels[{}] has the same grade; each needs its own", lower.index);
                return report(model.field("grade"), &self.grade, detail);
            }
            if lower.ranges.len() != self.ranges.len() {
                let detail = format_args!("must have as many ranges as the grade below, {}", lower.ranges.len());
                return report(ranges, &format_args!("{} ranges", self.ranges.len()), detail);
            }
        }
        for (index, span) in self.ranges.iter().enumerate() {
            let (range, written) = (ranges.index(index), span.written);
            if span.max <= span.min {
                let min = if lower.is_some() { shown(&written.min) } else { "0 in the lowest grade".to_owned() };
                return report(range.field("max"), &shown(&written.max), format_args!("must be above min, {min}"));
            }
            let Some(below) = lower.and_then(|lower| lower.ranges.get(index)) else { continue };
            if written.name != below.written.name {
                let detail =
                    format_args!("must be {}, as at this place in the grade below", quoted(&below.written.name));
                return report(range.field("name"), &quoted(&written.name), detail);
            }
            if span.min != below.max {
                let detail = format_args!("must equal the max of the grade below, {}", shown(&below.written.max));
                return report(range.field("min"), &shown(&written.min), detail);
            }
        }
        ControlFlow::Continue(())
    }
}
