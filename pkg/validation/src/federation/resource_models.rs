//! Karmada's `spec.resourceModels`: grades whose ranges must follow each other with no gap and no overlap.

use std::fmt::{self, Display};

use hyperfed_apis::quantity::Quantity;

use crate::{
    faults::{Faults, quoted, shown},
    view::{List, Scalar, Text, view},
};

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

pub(super) fn check(models: &[Model], faults: &mut Faults) {
    let read: Vec<_> = models.iter().enumerate().map(|(index, model)| Grade::read(index, model, faults)).collect();
    let Some(mut grades) = read.into_iter().collect::<Option<Vec<_>>>() else { return };
    grades.sort_by_key(|model| model.grade);
    // Karmada overwrites the outer bounds, so what was written there does not matter.
    grades.first_mut().into_iter().flat_map(|first| &mut first.ranges).for_each(|span| span.min = Quantity::ZERO);
    grades.last_mut().into_iter().flat_map(|last| &mut last.ranges).for_each(|span| span.max = Quantity::MAX);

    // One slip puts every later grade out of step, so only the first is reported.
    let mut previous = None;
    if let Some((field, value, detail)) = grades.iter().find_map(|grade| grade.first_fault(previous.replace(grade))) {
        faults.invalid(field, value, detail);
    }
}

fn path(model: usize) -> impl Display {
    fmt::from_fn(move |formatter| write!(formatter, "spec.resourceModels[{model}]"))
}

impl<'a> Grade<'a> {
    fn read(index: usize, model: &'a Model, faults: &mut Faults) -> Option<Self> {
        let spans = model.ranges.iter().enumerate().map(|(range, written)| {
            let [min, max] = [("min", &written.min), ("max", &written.max)].map(|(bound, value)| {
                let quantity = Quantity::from_json(value);
                if quantity.is_none() {
                    let field = format_args!("{}.ranges[{range}].{bound}", path(index));
                    faults.invalid(field, shown(value), "must be a quantity, such as 500m, 2 or 16Gi");
                }
                quantity
            });
            Some(Span { written, min: min?, max: max? })
        });
        let spans: Vec<_> = spans.collect();
        Some(Self { index, grade: model.grade.unwrap_or(0), ranges: spans.into_iter().collect::<Option<_>>()? })
    }

    /// The field, its value and what is wrong with it.
    fn first_fault(&self, lower: Option<&Self>) -> Option<(String, String, String)> {
        let fault =
            |field: String, value: String, detail| Some((format!("{}.{field}", path(self.index)), value, detail));
        if let Some(lower) = lower {
            if lower.grade == self.grade {
                let detail = format!("{} has the same grade; each needs its own", path(lower.index));
                return fault("grade".into(), self.grade.to_string(), detail);
            }
            if lower.ranges.len() != self.ranges.len() {
                let detail = format!("must have as many ranges as the grade below, {}", lower.ranges.len());
                return fault("ranges".into(), format!("{} ranges", self.ranges.len()), detail);
            }
        }
        self.ranges.iter().enumerate().find_map(|(index, span)| {
            let (field, written) = (|name| format!("ranges[{index}].{name}"), span.written);
            if span.max <= span.min {
                let min = if lower.is_some() { shown(&written.min) } else { "0 in the lowest grade".to_owned() };
                return fault(field("max"), shown(&written.max), format!("must be above min, {min}"));
            }
            let below = lower?.ranges.get(index)?;
            if written.name != below.written.name {
                let detail = format!("must be {}, as at this place in the grade below", quoted(&below.written.name));
                return fault(field("name"), quoted(&written.name).to_string(), detail);
            }
            if span.min != below.max {
                let detail = format!("must equal the max of the grade below, {}", shown(&below.written.max));
                return fault(field("min"), shown(&written.min), detail);
            }
            None
        })
    }
}
