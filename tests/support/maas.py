"""The MAAS stand-in, with servers that boot at once."""

import time
import uuid

API_KEY = "consumerkey:tokenkey:tokensecret42"


def oauth_header(key=API_KEY, nonce=None, timestamp=None, ampersand="%26"):
    consumer, token, secret = key.split(":")
    return {
        "Authorization": f'OAuth oauth_version="1.0", oauth_signature_method="PLAINTEXT", '
        f'oauth_consumer_key="{consumer}", oauth_token="{token}", oauth_signature="{ampersand}{secret}", '
        f'oauth_nonce="{nonce or uuid.uuid4().hex}", oauth_timestamp="{int(timestamp or time.time())}"'
    }
