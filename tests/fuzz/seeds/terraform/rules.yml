data_security_mode: {type: fixed, value: SINGLE_USER}
