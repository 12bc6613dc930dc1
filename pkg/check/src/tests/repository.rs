//! What a real repository holds besides manifests.

use super::*;
use crate::Forbidden;

/// `LINE RULE` for each finding.
fn rules(report: &Report) -> Vec<String> {
    report.diagnostics.iter().map(|(place, diagnostic)| format!("{} {}", place.line, diagnostic.rule.id)).collect()
}

fn in_folder(text: &str) -> Report {
    check(Source { text: text.into(), may_be_unrelated: true, ..Source::default() }, &Cluster::default())
}

/// A sound job with one more field in its container, on line 12.
fn with_container_field(field: &str) -> String {
    let containers = format!("\n        spec: \n          containers:\n          - name: pytorch\n            {field}");
    sound_job("name: a").replace(" {spec: {containers: [{name: pytorch, image: trainer}]}}", &containers)
        + "            image: trainer\n"
}

#[test]
fn a_broken_file_in_a_folder_is_skipped_unless_it_names_a_guarded_kind() {
    for (text, expected) in [
        ("// a comment\n{\"a\": 1, \"b\": [}", None),
        ("{{- if .Values.on }}\napiVersion: apps/v1\nkind: Deployment\n{{- end }}", None),
        ("apiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster\na: [", None),
        ("apiVersion: {{ .Values.version }}\nkind: Cluster", None),
        ("apiVersion: training.kubedl.io/v1alpha1\nkind: PyTorchJob\na: [", None),
        ("apiVersion: apiextensions.k8s.io/v1\ngroup: kubeflow.org\nnames:\n  kind: PyTorchJob\na: [", None),
        ("# apiVersion: kubeflow.org/v1\n# kind: PyTorchJob\na: [", None),
        ("apiVersion: kubeflow.org/v1\nkind: PyTorchJob\na: b: c", Some("3 file/syntax")),
        ("apiVersion: kubeflow.org/v1\na: b: c\nkind PyTorchJob", Some("2 file/syntax")),
        (r#"{"apiVersion":"kubeflow.org/v1","kind":"TFJob",]"#, Some("1 file/syntax")),
        ("apiVersion: types.kubefed.io/v1beta1\nkind: FederatedJob\na: b: c", Some("3 file/syntax")),
        (&format!("a: b: c\n---\n{}", sound_job("name: a")), Some("1 file/syntax")),
        ("apiVersion: {{ .Values.version }}\nkind: MPIJob", Some("1 file/template")),
    ] {
        let report = in_folder(text);
        assert_eq!(rules(&report), Vec::from_iter(expected), "{text}");
        assert_eq!(report.unparsed.len(), usize::from(expected.is_none()), "{text}");
    }
}

#[test]
fn a_template_gets_one_finding() {
    let sound = sound_job("name: a");
    for (text, line) in [
        (format!("{{{{- if .Values.on }}}}\n{JOB}---\n{JOB}{{{{- end }}}}"), 1),
        (format!("{{% for each in all %}}\n{JOB}{{% endfor %}}"), 1),
        (format!("{JOB}---\n{}", sound.replace("replicas: 1", "replicas: {{ .Values.count }}")), 16),
        (sound.replace("replicas: 1", "replicas: ${COUNT}"), 7),
        (sound.replace("replicas: 1", "replicas: $COUNT"), 7),
        (sound.replace("trainer", "'{{ .Values.image }}'"), 8),
        (sound.replace("trainer", "'${REGISTRY}/trainer'"), 8),
        (sound_job("name: ${NAME}"), 3),
        (sound_job("name: 'a-${NAME}'"), 3),
        (sound_job("generateName: '${NAME}-'"), 3),
        (sound_job("name: a, namespace: '${TEAM}'"), 3),
        (sound_job("name: a, labels: {kueue.x-k8s.io/queue-name: '${QUEUE}'}"), 3),
        (with_container_field("resources: {limits: {memory: '${MEM}', cpu: '${CPU}'}}"), 12),
        (with_container_field("resources: {limits: {'${GPU_TYPE}': 1}}"), 12),
        (with_container_field("command: ${COMMAND}"), 12),
        (with_container_field("${MORE}"), 12),
        (with_container_field("{{- toYaml .Values.more | nindent 12 }}"), 12),
    ] {
        let report = in_folder(&text);
        assert_eq!(rules(&report), [format!("{line} file/template")], "{text}");
        assert_eq!((report.checked, report.faults()), (0, 0), "{text}");
        assert!(Format::Text.render(&report).contains("render it first"));
    }
}

#[test]
fn a_placeholder_in_a_script_makes_no_template() {
    for (field, expected) in [
        ("args: ['cd ${HOME}', '${RANK}', '{{ .Values.a }}']", None),
        ("args:\n            - |\n              ${PYTHON} train.py\n              {{- x }}", None),
        ("env: [{name: A, value: '${HOME}'}, {name: B, value: '{{ step }}'}]", None),
        ("command: python ${HOME}/train.py", Some("12 object/wrong-type")),
        (r#"args: ["echo "$HOME" ${USER}"]"#, Some("12 file/syntax")),
        ("script: ${HOME}", Some("12 object/unknown-field")),
        ("args: ['${HOME}']\n            a: b: c", Some("13 file/syntax")),
        ("args: ['${HOME}']\n            workingDir: 1", Some("13 object/wrong-type")),
    ] {
        assert_eq!(rules(&in_folder(&with_container_field(field))), Vec::from_iter(expected), "{field}");
    }
}

#[test]
fn an_old_or_mistyped_group_gets_a_warning_and_another_products_does_not() {
    for (api_version, kind, meant) in [
        ("kubeflow.com/v1", "PyTorchJob", Some("kubeflow.org/v1")),
        ("kubeflow.org", "TFJob", Some("kubeflow.org/v1")),
        ("kubefow.org/v2beta1", "MPIJob", Some("kubeflow.org/v2beta1")),
        ("Kubeflow.org/v1", "TFJob", Some("kubeflow.org/v1")),
        ("xgboostjob.kubeflow.org/v1", "XGBoostJob", Some("kubeflow.org/v1")),
        ("batch/v1", "PyTorchJob", Some("kubeflow.org/v1")),
        ("types.kubefed.k8s.io/v1beta1", "FederatedDeployment", Some("types.kubefed.io/v1beta1")),
        ("types.federation.k8s.io/v1alpha1", "FederatedSecret", Some("types.kubefed.io/v1beta1")),
        ("core.kubefed.k8s.io/v1beta1", "KubeFedCluster", Some("core.kubefed.io/v1beta1")),
        ("core.kubefed.k8s.io/v1beta1", "FederatedTypeConfig", Some("core.kubefed.io/v1beta1")),
        ("core.kubefed.io/v1alpha1", "FederatedServiceStatus", None),
        ("batch.volcano.sh/v1alpha1", "Job", None),
        ("cluster.x-k8s.io/v1beta1", "Cluster", None),
        ("cluster.kubesphere.io/v1alpha1", "Cluster", None),
        ("postgresql.cnpg.io/v1", "Cluster", None),
        ("v1", "Cluster", None),
        ("training.kubedl.io/v1alpha1", "PyTorchJob", None),
        ("core.kubeadmiral.io/v1alpha1", "FederatedCluster", None),
        ("autoscaling.karmada.io/v1alpha1", "FederatedHPA", None),
        ("mcad.ibm.com/v1beta1", "AppWrapper", None),
        ("kubeflow.org/v1", "Notebook", None),
    ] {
        let report = in_folder(&format!("kind: {kind}\napiVersion: {api_version}"));
        assert_eq!(rules(&report), Vec::from_iter(meant.map(|_| "2 file/unknown-group")), "{api_version} {kind}");
        assert!(meant.is_none_or(|meant| Format::Text.render(&report).contains(&format!("mean {meant:?}?"))));
    }
}

#[test]
fn every_format_says_when_nothing_was_checked_and_what_was_skipped() {
    for format in [Format::Text, Format::Json, Format::Sarif, Format::Github] {
        for text in ["", "kind: Pod", "a: ["] {
            assert!(format.render(&in_folder(text)).contains("Nothing was checked"), "{format:?} {text}");
        }
        assert!(!format.render(&in_folder(JOB)).contains("Nothing was checked"));
        let count = if matches!(format, Format::Json) { "\"unparsed\": 1" } else { "skipped 1 file" };
        assert!(format.render(&in_folder("a: [")).contains(count), "{format:?}");
    }
}

#[test]
fn no_format_shows_a_credential() {
    for manifest in [
        "apiVersion: core.kubefed.io/v1beta1\nkind: KubeFedCluster\nmetadata: {name: a}\nspec:\n  \
         apiEndpoint: https://a.example\n  secretRef: {name: a}\n  proxyURL: ftp://me:31415926@proxy\n",
        "apiVersion: types.kubefed.io/v1beta1\nkind: FederatedSecret\nmetadata: {name: a}\nspec:\n  \
         placement: {clusterSelector: {}}\n  template:\n    stringData: {pin: 31415926}\n",
    ] {
        let report = in_folder(manifest);
        assert!(!report.diagnostics.is_empty(), "{manifest}");
        for format in [Format::Text, Format::Json, Format::Sarif, Format::Github] {
            assert!(!format.render(&report).contains("31415926"), "{}", format.render(&report));
        }
    }
}

#[test]
fn a_wrong_type_hides_no_other_fault() {
    let job = with_container_field("env: [{name: A, value: 1}]").replace("replicas: 1", "replicas: 2");
    assert_eq!(rules(&in_folder(&job)), ["7 kubeflow/master-replicas", "12 object/wrong-type"]);
}

#[test]
fn the_summary_counts_the_findings_that_are_not_listed() {
    let report = in_folder(&with_container_field(&format!("args: [{}]", "1, ".repeat(150))));
    assert_eq!((report.diagnostics.len(), report.faults(), report.warnings()), (100, 150, 0));
}

#[test]
fn a_map_in_a_list_is_underlined() {
    let block = with_container_field("args: []").replace("            image: trainer\n", "");
    for (text, expected) in
        [(block, "name: pytorch"), (sound_job("name: a").replace(", image: trainer", ""), "{name: pytorch}")]
    {
        assert_eq!(in_folder(&text).diagnostics[0].0.excerpt[1], expected);
    }
}

#[test]
fn sarif_has_a_plain_name_for_standard_input() {
    assert!(Format::Sarif.render(&report("<stdin>", JOB)).contains(r#""uri": "stdin""#));
}

#[test]
fn a_live_cluster_answers_look_ups_and_is_not_checked() {
    let queue = |namespace| {
        let metadata = json!({"namespace": namespace, "name": "q"});
        json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "LocalQueue", "metadata": metadata})
    };
    let broken = json!({"apiVersion": "core.kubefed.io/v1beta1", "kind": "KubeFedCluster"});
    for (namespace, forbidden_in, is_missing) in
        [("default", None, false), ("other", None, true), ("other", Some("default"), false), ("other", Some("a"), true)]
    {
        let forbidden = forbidden_in.map(|name| Forbidden { kind: "LocalQueue", namespace: Some(name.into()) });
        let cluster = Cluster { objects: vec![queue(namespace), broken.clone()], forbidden: Vec::from_iter(forbidden) };
        let text = sound_job("name: a, labels: {kueue.x-k8s.io/queue-name: q}");
        let report = check(Source { text, ..Source::default() }, &cluster);
        assert_eq!(
            rules(&report).contains(&"3 kueue/missing-queue".into()),
            is_missing,
            "{namespace} {forbidden_in:?}"
        );
        assert_eq!((report.checked, report.skipped, report.faults()), (1, 0, 0));
    }
}

#[test]
fn a_queue_in_a_file_replaces_the_live_one() {
    let quota = include_str!("../../../../docs/examples/quota.yaml");
    let queue = include_str!("../../../../docs/examples/queue.yaml");
    let text = [include_str!("../../../../docs/examples/stuck-broken.yaml"), queue, quota].join("---\n");
    let live = json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "ClusterQueue", "metadata": {"name": "gpus"}, "spec": {}});
    let report = check(Source { text, ..Source::default() }, &Cluster { objects: vec![live], forbidden: Vec::new() });
    assert!(rules(&report).iter().any(|each| each.ends_with("quota/job-too-large")), "{:?}", rules(&report));
}
