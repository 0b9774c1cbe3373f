#pragma once

#include <string_view>

#include "model/node.h"
#include "model/pod.h"

namespace runlens {

// Two views of the same chips, which must never be added.
inline constexpr std::string_view kNeuronDevices = "aws.amazon.com/neuron";
inline constexpr std::string_view kNeuronCores = "aws.amazon.com/neuroncore";

// Whether one of `resource` counts as one GPU: a card, a slice of one, a TPU chip.
bool IsAccelerator(std::string_view resource);
bool IsAcceleratorDriver(std::string_view dra_driver);
// What a person calls one of `resource`: "GPU", "TPU chip", or its own name.
std::string_view AcceleratorNoun(std::string_view resource);

// The accelerators among `resources`.
Amount CountGpus(const Resources& resources);
// Those of its capacity that are parts of a card, or turns on one.
Amount CountSlices(const Node& node);
// By its requests, or by a claim to devices of any kind.
bool MayHoldGpus(const Pod& pod);

// The model that a node's labels name, or else the name of its accelerator resource. Empty if it has none.
Text AcceleratorOf(const Node& node);

}  // namespace runlens
