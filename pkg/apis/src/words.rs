//! Fields that hold one of a few fixed words.

/// An enum that is stored as one of a few words.
pub trait Word: Copy {
    /// Every accepted spelling.
    const WORDS: &'static [&'static str];

    /// This value as it is stored.
    fn word(self) -> &'static str;
}

/// Declares a [`Word`] enum whose schema is a plain string, as in KubeFed's CRDs.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize, serde::Serialize)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant,)+
        }

        impl $crate::Word for $name {
            const WORDS: &'static [&'static str] = &[$($word),+];

            fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string" })
            }
        }
    };
}
pub(crate) use words;

words! {
    /// Whether something spans the cluster or lives in a namespace.
    Scope {
        /// The whole cluster.
        Cluster = "Cluster",
        /// One namespace.
        Namespaced = "Namespaced",
    }
}

words! {
    /// On or off.
    Switch {
        /// On.
        Enabled = "Enabled",
        /// Off.
        Disabled = "Disabled",
    }
}
