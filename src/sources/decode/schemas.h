#pragma once

#include "schema/schema.h"

// The schema of each kind. Each call builds a new one: ResourceTypes() has them all ready.
namespace runlens {

ObjectSchema PodSchema();

ObjectSchema NodeSchema();
ObjectSchema EventSchema();
ObjectSchema NamespaceSchema();
ObjectSchema VolumeClaimSchema();
ObjectSchema DeviceSliceSchema();
ObjectSchema DeviceTaintRuleSchema();
ObjectSchema DeviceClaimSchema();
ObjectSchema DisruptionBudgetSchema();

ObjectSchema LimitRangeSchema();
ObjectSchema NamespaceQuotaSchema();
ObjectSchema RuntimeClassSchema();

ObjectSchema WorkloadSchema();

ObjectSchema ClusterQueueSchema();
ObjectSchema LocalQueueSchema();
ObjectSchema CohortSchema();
ObjectSchema ResourceFlavorSchema();
ObjectSchema AdmissionCheckSchema();
ObjectSchema MultiKueueConfigSchema();
ObjectSchema MultiKueueClusterSchema();
ObjectSchema TopologySchema();
inline constexpr std::string_view kKueueConfigName = "kueue-manager-config";
ObjectSchema KueueConfigSchema();  // Keeps no other ConfigMap.

ObjectSchema PriorityClassSchema();
ObjectSchema WorkloadPriorityClassSchema();
ObjectSchema VolcanoGangSchema();
ObjectSchema KaiGangSchema();
ObjectSchema OtherGangSchema();
ObjectSchema VolcanoQueueSchema();
ObjectSchema KaiQueueSchema();
ObjectSchema UnknownKindSchema();  // Metadata only.

ObjectSchema OpenRlWorkloadSchema();

}  // namespace runlens
