"""Resources that hold data or keys, which no later deploy can bring back."""

from __future__ import annotations

from collections.abc import Iterator

from terraloom.plans.findings import Finding, Notes
from terraloom.plans.model import ResourceChange
from terraloom.plans.reading import Plan
from terraloom.plans.values import block

# What is lost, then the types of each provider. Left out is what deploys replace as a matter of course:
# machines, single objects, versions of secrets, access keys, and members of a cluster that keeps the data.
_TABLE = {
    "its data": {
        "google": """active_directory_domain alloydb_cluster biglake_database biglake_iceberg_table
            biglake_table bigquery_dataset bigquery_table bigtable_instance bigtable_table
            chronicle_data_table dataproc_metastore_service discovery_engine_data_store
            firebase_database_instance firestore_database healthcare_consent_store healthcare_dataset
            healthcare_dicom_store healthcare_fhir_store healthcare_hl7_v2_store looker_instance
            memorystore_instance oracle_database_autonomous_database oracle_database_cloud_vm_cluster
            oracle_database_db_system oracle_database_exadb_vm_cluster
            oracle_database_exascale_db_storage_vault redis_cluster redis_instance spanner_database
            spanner_instance sql_database sql_database_instance vertex_ai_dataset
            vertex_ai_feature_online_store vertex_ai_featurestore vertex_ai_index""",
        "aws": """athena_database cloudfront_key_value_store cloudsearch_domain cloudtrail_event_data_store
            cognito_user_pool db_instance directory_service_directory docdb_cluster docdbelastic_cluster
            dsql_cluster dynamodb_table elasticache_cluster elasticache_replication_group
            elasticache_serverless_cache elasticsearch_domain glue_catalog_database kendra_index
            keyspaces_keyspace keyspaces_table lightsail_database memorydb_cluster
            memorydb_multi_region_cluster neptune_cluster neptunegraph_graph opensearch_domain
            opensearchserverless_collection prometheus_workspace qldb_ledger rds_cluster redshift_cluster
            redshiftserverless_namespace s3tables_table s3vectors_index sagemaker_feature_group
            timestreaminfluxdb_db_cluster timestreaminfluxdb_db_instance timestreamwrite_database
            timestreamwrite_table""",
        "azurerm": """app_configuration cosmosdb_account cosmosdb_cassandra_cluster
            cosmosdb_cassandra_keyspace cosmosdb_cassandra_table cosmosdb_gremlin_database
            cosmosdb_gremlin_graph cosmosdb_mongo_collection cosmosdb_mongo_database
            cosmosdb_postgresql_cluster cosmosdb_sql_container cosmosdb_sql_database cosmosdb_table
            kusto_cluster kusto_database managed_redis mongo_cluster mssql_database mssql_managed_database
            mssql_managed_instance mssql_server mysql_flexible_database mysql_flexible_server
            postgresql_database postgresql_flexible_server postgresql_flexible_server_database
            postgresql_server redis_cache redis_enterprise_cluster redis_enterprise_database search_service
            storage_table synapse_sql_pool synapse_workspace""",
        "digitalocean": "database_cluster database_db",
        "postgresql": "database schema",
    },
    "its files": {
        "google": """compute_disk compute_region_disk compute_storage_pool filestore_instance
            lustre_instance netapp_volume parallelstore_instance storage_bucket storage_folder
            storage_managed_folder""",
        "aws": """ebs_volume efs_file_system fsx_lustre_file_system fsx_ontap_file_system fsx_ontap_volume
            fsx_openzfs_file_system fsx_openzfs_volume fsx_windows_file_system glacier_vault
            lightsail_bucket lightsail_disk s3_bucket s3_directory_bucket s3control_bucket
            s3tables_table_bucket s3vectors_vector_bucket""",
        "azurerm": """elastic_san_volume managed_disk managed_lustre_file_system netapp_volume
            storage_account storage_container storage_data_lake_gen2_filesystem storage_share""",
        "digitalocean": "nfs spaces_bucket volume",
        "kubernetes": """persistent_volume persistent_volume_claim persistent_volume_claim_v1
            persistent_volume_v1""",
    },
    "its messages": {
        "google": """cloud_tasks_queue managed_kafka_cluster managed_kafka_topic pubsub_lite_subscription
            pubsub_lite_topic pubsub_subscription pubsub_topic""",
        "aws": """kinesis_stream kinesis_video_stream mq_broker msk_cluster msk_serverless_cluster msk_topic
            sqs_queue""",
        "azurerm": """eventhub eventhub_namespace servicebus_namespace servicebus_queue
            servicebus_subscription servicebus_topic storage_queue""",
        "digitalocean": "database_kafka_topic",
    },
    "its keys": {
        "google": """kms_crypto_key kms_crypto_key_version kms_key_ring privateca_ca_pool
            privateca_certificate_authority""",
        "aws": """acmpca_certificate_authority cloudhsm_v2_cluster kms_custom_key_store kms_external_key
            kms_key kms_replica_external_key kms_replica_key paymentcryptography_key""",
        "azurerm": """key_vault key_vault_certificate key_vault_key
            key_vault_managed_hardware_security_module key_vault_managed_hardware_security_module_key""",
    },
    "its secret": {
        "google": "secret_manager_regional_secret secret_manager_secret",
        "aws": "secretsmanager_secret ssm_parameter",
        "azurerm": "key_vault_secret",
        "kubernetes": "secret secret_v1",
    },
    "its backups": {
        "google": """alloydb_backup backup_dr_backup_vault compute_snapshot filestore_backup
            filestore_snapshot netapp_backup netapp_backup_vault netapp_volume_snapshot""",
        "aws": """backup_logically_air_gapped_vault backup_vault db_cluster_snapshot db_snapshot
            docdb_cluster_snapshot ebs_snapshot fsx_backup memorydb_snapshot neptune_cluster_snapshot
            redshift_cluster_snapshot redshiftserverless_snapshot""",
        "azurerm": "data_protection_backup_vault netapp_snapshot recovery_services_vault snapshot",
        "digitalocean": "droplet_snapshot nfs_snapshot volume_snapshot",
    },
    "its logs": {
        "google": "logging_project_bucket_config",
        "aws": "cloudwatch_log_group",
        "azurerm": "log_analytics_workspace",
    },
    "everything in it": {
        "google": """artifact_registry_repository project secure_source_manager_instance
            secure_source_manager_repository sourcerepo_repository""",
        "aws": """codeartifact_domain codeartifact_repository codecommit_repository ecr_repository
            ecrpublic_repository""",
        "azurerm": "container_registry resource_group",
        "digitalocean": "container_registry",
        "kubernetes": "manifest namespace namespace_v1",
    },
}
HOLDS = {
    f"{provider}_{name}": content
    for content, providers in _TABLE.items()
    for provider, names in providers.items()
    for name in names.split()
}
_STATEFUL_KINDS = (
    "CustomResourceDefinition",
    "Namespace",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Secret",
)


def review_data_loss(plan: Plan, /, *, notes: Notes) -> Iterator[Finding]:
    for change in plan.changes:
        if change.destroys and change.type in HOLDS and _loses_data(change):
            message = f"It would be {change.action}d, and {HOLDS[change.type]} lost."
            yield Finding(change.address, "data-loss", message, "disruption")


def _loses_data(change: ResourceChange) -> bool:
    old = change.before
    if change.type == "kubernetes_manifest":
        # A value of any type comes bare or beside its type.
        manifest = block(old, "manifest")
        return (manifest.get("kind") or block(manifest, "value").get("kind")) in _STATEFUL_KINDS
    if change.type == "aws_ssm_parameter":
        return old.get("type") == "SecureString"
    # With these settings the provider only lets go of the object.
    return old.get("deletion_policy") != "ABANDON" and old.get("skip_destroy") is not True
