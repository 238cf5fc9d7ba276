//! Conversion between the model and the stored types of the same shape.

use pathprof_paths::InvalidNumbering;
use pathprof_profile::map::{FileId, LocationId, NameId, ScopeId};

/// A stored type that stands for `Model`.
pub(crate) trait Stores<Model> {
    fn store(model: &Model) -> Self;
    fn load(self) -> Result<Model, InvalidNumbering>;
}

impl<M, S: Stores<M>> Stores<Vec<M>> for Vec<S> {
    fn store(model: &Vec<M>) -> Self {
        model.iter().map(S::store).collect()
    }
    fn load(self) -> Result<Vec<M>, InvalidNumbering> {
        self.into_iter().map(S::load).collect()
    }
}

impl<M, S: Stores<M>> Stores<Option<M>> for Option<S> {
    fn store(model: &Option<M>) -> Self {
        model.as_ref().map(S::store)
    }
    fn load(self) -> Result<Option<M>, InvalidNumbering> {
        self.map(S::load).transpose()
    }
}

macro_rules! stores {
    (as is: $($type:ty),*) => { stores!($($type: $type = |it| it.to_owned(), Self::from;)*); };
    (ids: $($id:ident),*) => { stores!($(u32: $id = |id| id.0, $id;)*); };
    ($($stored:ty: $model:ty = |$it:ident| $store:expr, $load:expr;)*) => {$(
        impl Stores<$model> for $stored {
            fn store($it: &$model) -> Self {
                $store
            }
            fn load(self) -> Result<$model, InvalidNumbering> {
                Ok($load(self))
            }
        }
    )*};
}

stores!(as is: bool, u8, u32, u64, String, (i64, u32));
stores!(ids: NameId, FileId, ScopeId, LocationId);

/// Defines stored types, each converted field by field to the type of the same name in `$model`.
/// Fields after a `;` came later, and take their default.
macro_rules! frozen {
    ($model:ident: $(struct $name:ident { $($field:ident: $type:ty),* $(,)? $(; $($later:ident),*)? })*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        pub(crate) struct $name { $($field: $type),* }

        impl Stores<$model::$name> for $name {
            fn store(model: &$model::$name) -> Self {
                Self { $($field: Stores::store(&model.$field)),* }
            }
            fn load(self) -> Result<$model::$name, pathprof_paths::InvalidNumbering> {
                Ok($model::$name { $($field: self.$field.load()?,)* $($($later: Default::default(),)*)? })
            }
        }
    )*};
    ($model:ident: $(enum $name:ident {
        $($variant:ident $(($only:ident: $its:ty))? $({ $($field:ident: $type:ty),* })?),* $(,)?
    })*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        pub(crate) enum $name { $($variant $(($its))? $({ $($field: $type),* })?),* }

        impl Stores<$model::$name> for $name {
            fn store(model: &$model::$name) -> Self {
                match model {$(
                    $model::$name::$variant $(($only))? $({ $($field),* })? => Self::$variant
                        $((Stores::store($only)))? $({ $($field: Stores::store($field)),* })?,
                )*}
            }
            fn load(self) -> Result<$model::$name, pathprof_paths::InvalidNumbering> {
                Ok(match self {$(
                    Self::$variant $(($only))? $({ $($field),* })? => $model::$name::$variant
                        $(($only.load()?))? $({ $($field: $field.load()?),* })?,
                )*})
            }
        }
    )*};
}

pub(crate) use frozen;
