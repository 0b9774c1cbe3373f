#pragma once

#include "schema/schema.h"

namespace runlens {

// Of Kubeflow's TrainingRuntime and ClusterTrainingRuntime, which hold the JobSet of a TrainJob.
ObjectSchema TrainingRuntimeSchema();

}  // namespace runlens
