package secret

// Hidden stands in for a secret. A model may read it in a failed result.
const Hidden = "[hidden]"
