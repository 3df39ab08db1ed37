"""From formats to a checked, frozen Dataset; and the diagnosis of inputs that do not fit."""
