//! Declarations for the two shapes that public data takes. Both can grow without breaking callers.

/// A non-exhaustive struct with a constructor for its required fields and a setter for each other.
///
/// JSON may leave out the optional fields, so a record can gain one and still read what an older peer sends.
macro_rules! record {
    (
        $(#[$meta:meta])*
        pub struct $name:ident {
            $($(#[$required_meta:meta])* $required:ident: $required_type:ty,)*
        }
        $(with {
            $($(#[$optional_meta:meta])* $optional:ident: $optional_type:ty = $default:expr,)*
        })?
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, serde::Serialize)]
        #[serde(rename_all = "camelCase")]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$required_meta])* pub $required: $required_type,)*
            $($($(#[$optional_meta])* pub $optional: $optional_type,)*)?
        }

        // Not derived, since serde takes a field's default only as the path of a function.
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
                #[derive(serde::Deserialize)]
                #[serde(rename_all = "camelCase")]
                struct Record {
                    $($(#[$required_meta])* $required: $required_type,)*
                    $($(
                        #[serde(default, deserialize_with = "crate::macros::present")]
                        $(#[$optional_meta])*
                        $optional: Option<$optional_type>,
                    )*)?
                }

                let Record { $($required,)* $($($optional,)*)? } = Record::deserialize(deserializer)?;
                Ok(Self { $($required,)* $($($optional: $optional.unwrap_or($default),)*)? })
            }
        }

        impl $name {
            /// Takes the required fields and gives the others their defaults.
            #[allow(clippy::new_without_default, reason = "only some records have no required field")]
            pub fn new($($required: $required_type),*) -> Self {
                Self { $($required,)* $($($optional: $default,)*)? }
            }

            $($(
                #[doc = concat!("Sets the `", stringify!($optional), "` field.")]
                #[must_use]
                pub fn $optional(mut self, $optional: $optional_type) -> Self {
                    self.$optional = $optional;
                    self
                }
            )*)?
        }
    };
}

/// Tells a field that is `null` from one that is left out.
pub(crate) fn present<'de, T: serde::Deserialize<'de>, D: serde::Deserializer<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

/// Declares a non-exhaustive enum whose variants have fixed names in text, JSON and settings. It needs `serde`.
///
/// ```
/// tabyard_core::named! {
///     /// Where browsers run.
///     pub enum Region {
///         /// In Europe.
///         Europe = "eu",
///     }
/// }
/// assert_eq!(Region::Europe.to_string(), "eu");
/// ```
#[macro_export]
macro_rules! named {
    (
        $(#[$meta:meta])*
        $visibility:vis enum $name:ident {
            $($(#[$variant_meta:meta])* $variant:ident = $text:literal,)+
        }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        $visibility enum $name {
            $($(#[$variant_meta])* #[serde(rename = $text)] $variant,)+
        }

        impl $crate::Named for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),+];

            fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::Named::name(*self))
            }
        }
    };
}
