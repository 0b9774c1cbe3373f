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

ObjectSchema WorkloadSchema();

ObjectSchema ClusterQueueSchema();
ObjectSchema LocalQueueSchema();
ObjectSchema CohortSchema();
ObjectSchema ResourceFlavorSchema();
ObjectSchema AdmissionCheckSchema();
ObjectSchema TopologySchema();

ObjectSchema BareOwnerSchema();  // Metadata only.

ObjectSchema OpenRlWorkloadSchema();

}  // namespace runlens
