//! The view of a volume.

use super::{
    container::{FieldRef, KeyRef, ResourceFieldRef, Resources},
    scheduling::LabelSelector,
};
use crate::view::{
    List, Scalar, Text, View,
    amount::Amount,
    entries::Entries,
    slot::{Keyed, Slot},
    view,
};

/// The sources of which only the required fields are checked, with those fields.
///
/// `image` is left out, since an API server drops it unless a feature gate is on.
const SIMPLE_SOURCES: &[(&str, &[&str])] = &[
    ("awsElasticBlockStore", &["volumeID"]),
    ("azureDisk", &["diskName", "diskURI"]),
    ("azureFile", &["secretName", "shareName"]),
    ("cephfs", &["monitors"]),
    ("cinder", &["volumeID"]),
    ("fc", &[]),
    ("flexVolume", &["driver"]),
    ("flocker", &[]),
    ("gcePersistentDisk", &["pdName"]),
    ("gitRepo", &["repository"]),
    ("glusterfs", &["endpoints", "path"]),
    ("iscsi", &["targetPortal", "iqn"]),
    ("persistentVolumeClaim", &["claimName"]),
    ("photonPersistentDisk", &["pdID"]),
    ("portworxVolume", &["volumeID"]),
    ("quobyte", &["registry", "volume"]),
    ("rbd", &["monitors", "image"]),
    ("scaleIO", &["gateway", "system", "volumeName"]),
    ("storageos", &["volumeName"]),
    ("vsphereVolume", &["volumePath"]),
];

#[derive(Default, PartialEq)]
pub(crate) struct Volume {
    pub(crate) name: Text,
    /// Each with its key, and sorted by it. A sound volume has at most one.
    pub(crate) sources: Vec<(&'static str, Source)>,
}

#[derive(PartialEq)]
pub(crate) enum Source {
    EmptyDir(EmptyDir),
    HostPath(HostPath),
    Nfs(Nfs),
    Csi(Csi),
    /// A Secret, a ConfigMap or the downward API.
    Files(Files),
    Projected(Projected),
    Ephemeral(Box<Ephemeral>),
    Simple {
        required: &'static [&'static str],
        fields: Entries<Scalar>,
    },
}

view! {
    pub(crate) struct EmptyDir {
        pub(crate) size_limit: Option<Amount>,
    }

    pub(crate) struct HostPath {
        pub(crate) path: Text,
        pub(crate) r#type: Text,
    }

    pub(crate) struct Nfs {
        pub(crate) server: Text,
        pub(crate) path: Text,
    }

    pub(crate) struct Csi {
        pub(crate) driver: Text,
        pub(crate) node_publish_secret_ref: Option<KeyRef>,
    }

    pub(crate) struct Files {
        pub(crate) name: Text,
        pub(crate) secret_name: Text,
        pub(crate) default_mode: Option<i32>,
        pub(crate) items: List<File>,
    }

    pub(crate) struct File {
        pub(crate) key: Text,
        pub(crate) path: Text,
        pub(crate) mode: Option<i32>,
        pub(crate) field_ref: Option<FieldRef>,
        pub(crate) resource_field_ref: Option<Box<ResourceFieldRef>>,
    }

    pub(crate) struct Projected {
        pub(crate) default_mode: Option<i32>,
        pub(crate) sources: List<Projection>,
    }

    pub(crate) struct Projection {
        pub(crate) secret: Option<Files>,
        pub(crate) config_map: Option<Files>,
        pub(crate) downward_api: Option<Files> = "downwardAPI",
        pub(crate) service_account_token: Option<Token>,
    }

    pub(crate) struct Token {
        pub(crate) path: Text,
        pub(crate) expiration_seconds: Option<i64>,
    }

    pub(crate) struct Ephemeral {
        pub(crate) volume_claim_template: Option<ClaimTemplate>,
    }

    pub(crate) struct ClaimTemplate {
        pub(crate) metadata: ClaimMetadata,
        pub(crate) spec: ClaimSpec,
    }

    pub(crate) struct ClaimMetadata {
        pub(crate) name: Text,
        pub(crate) labels: Entries<Text>,
    }

    pub(crate) struct ClaimSpec {
        pub(crate) access_modes: List<Text>,
        pub(crate) resources: Resources,
        pub(crate) selector: Option<LabelSelector>,
        pub(crate) storage_class_name: Text,
        pub(crate) volume_mode: Option<Text>,
    }
}

impl Volume {
    /// Whether it is backed by a PersistentVolumeClaim.
    pub(crate) fn is_claim(&self) -> bool {
        self.sources.iter().any(|(key, _)| matches!(*key, "persistentVolumeClaim" | "ephemeral"))
    }
}

impl View for Volume {
    fn slot(&mut self) -> Slot<'_> {
        Slot::Map(self)
    }
}

// Read as a map, since a field for each of the 30 sources would make every volume large.
impl Keyed for Volume {
    fn insert(&mut self, key: Text) -> Slot<'_> {
        if &*key == "name" {
            return self.name.slot();
        }
        let Some(source) = Source::empty(&key) else { return Slot::Skipped };
        self.sources.retain(|(earlier, _)| *earlier != source.0);
        self.sources.reserve_exact(1);
        self.sources.push_mut(source).1.slot()
    }

    fn entry_bytes(&self) -> usize {
        size_of::<Source>()
    }

    fn finish(&mut self) {
        self.sources.sort_by_key(|(key, _)| *key);
    }
}

impl Source {
    /// `None` if the key names no source.
    fn empty(key: &str) -> Option<(&'static str, Self)> {
        Some(match key {
            "emptyDir" => ("emptyDir", Self::EmptyDir(EmptyDir::default())),
            "hostPath" => ("hostPath", Self::HostPath(HostPath::default())),
            "nfs" => ("nfs", Self::Nfs(Nfs::default())),
            "csi" => ("csi", Self::Csi(Csi::default())),
            "secret" => ("secret", Self::Files(Files::default())),
            "configMap" => ("configMap", Self::Files(Files::default())),
            "downwardAPI" => ("downwardAPI", Self::Files(Files::default())),
            "projected" => ("projected", Self::Projected(Projected::default())),
            "ephemeral" => ("ephemeral", Self::Ephemeral(Box::default())),
            _ => {
                let &(key, required) = SIMPLE_SOURCES.iter().find(|(known, _)| *known == key)?;
                (key, Self::Simple { required, fields: Entries::default() })
            }
        })
    }

    fn slot(&mut self) -> Slot<'_> {
        match self {
            Self::EmptyDir(source) => source.slot(),
            Self::HostPath(source) => source.slot(),
            Self::Nfs(source) => source.slot(),
            Self::Csi(source) => source.slot(),
            Self::Files(source) => source.slot(),
            Self::Projected(source) => source.slot(),
            Self::Ephemeral(source) => source.slot(),
            Self::Simple { fields, .. } => fields.slot(),
        }
    }
}
