package dev.perfquet.recorder.gpu;

/// A card, by the id of its lease and by its name for people.
public record PhysicalDevice(String leaseId, String label) {}
