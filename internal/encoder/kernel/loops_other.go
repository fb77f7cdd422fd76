package kernel

func accelerated() []loops { return nil }
