resource "tls_self_signed_cert" "json" {
  validity_period_hours = 1000
}
