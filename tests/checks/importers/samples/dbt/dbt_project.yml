name: shop
profile: shop
flags: {send_anonymous_usage_stats: false, require_generic_test_arguments_property: false}
vars: {highest: 99}
