//! The macro that declares views.

/// Declares views. A field takes its default when it is absent. Its key is its name in camel case, or else the
/// constant after `=`.
macro_rules! view {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(<$($parameter:ident),+>)? {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty $(= $key:expr)?,)*
        }
    )+) => {$(
        $(#[$attribute])*
        #[derive(Default, PartialEq)]
        $visibility struct $name $(<$($parameter),+>)? { $($(#[$field_attribute])* $field_visibility $field: $type,)* }

        impl $(<$($parameter: Default + $crate::view::View),+>)? $crate::view::View for $name $(<$($parameter),+>)? {
            fn slot(&mut self) -> $crate::view::slot::Slot<'_> {
                $crate::view::slot::Slot::Struct(self)
            }
        }

        impl $(<$($parameter: Default + $crate::view::View),+>)? $crate::view::slot::Fields
            for $name $(<$($parameter),+>)?
        {
            #[allow(non_camel_case_types, unused_variables)]
            fn field(&mut self, key: &str) -> Option<(u32, &mut dyn $crate::view::View)> {
                enum Number { $($field,)* Count }
                const { assert!(Number::Count as u32 <= $crate::view::slot::MAX_FIELDS - $crate::view::declare::SPARE_FIELDS) }

                $(if key.as_bytes() == $crate::view::view!(@key $field $($key)?) {
                    return Some((Number::$field as u32, &mut self.$field));
                })*
                None
            }
        }
    )+};
    (@key $field:ident $key:expr) => { $key.as_bytes() };
    (@key $field:ident) => {{
        const KEY: $crate::view::declare::CamelCase = $crate::view::declare::CamelCase::of(stringify!($field));
        const { KEY.as_bytes() }
    }};
}
pub(crate) use view;

/// The highest field numbers are left for a view that adds fields to a declared one.
pub(crate) const SPARE_FIELDS: u32 = 2;

/// A field's name as JSON spells it, worked out by the compiler.
pub(crate) struct CamelCase {
    bytes: [u8; 48],
    length: usize,
}

impl CamelCase {
    #[allow(clippy::indexing_slicing, reason = "evaluated by the compiler")]
    pub(crate) const fn of(name: &str) -> Self {
        let mut rest = match name.as_bytes() {
            [b'r', b'#', keyword @ ..] => keyword,
            name => name,
        };
        let mut key = Self { bytes: [0; 48], length: 0 };
        loop {
            (key.bytes[key.length], rest) = match rest {
                [b'_', first, rest @ ..] => (first.to_ascii_uppercase(), rest),
                [byte, rest @ ..] => (*byte, rest),
                [] => return key,
            };
            key.length += 1;
        }
    }

    pub(crate) const fn as_bytes(&self) -> &[u8] {
        self.bytes.split_at(self.length).0
    }
}
