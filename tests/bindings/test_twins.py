from abc import ABC

from terraloom import IAspect
from terraloom.bindings import define
from terraloom.providers.google import pubsub_topic
from terraloom.providers.google.pubsub_schema import PubsubSchema
from terraloom.providers.google_beta.google_pubsub_topic import GooglePubsubTopic
from terraloom.shapes.record import FORMAT


def test_bindings_of_one_providers_type_are_one_class_to_isinstance(stack):
    module = {"__name__": "imports.google.pubsub_topic"}
    newer = ("google", "registry.terraform.io/hashicorp/google", "9.0.0")
    define(module, FORMAT, **pubsub_topic._record | {"provider": newer})
    bundled, generated = pubsub_topic.PubsubTopic, module["PubsubTopic"]

    class Mine(bundled, IAspect, ABC):
        pass

    kinds = [bundled, generated, Mine, GooglePubsubTopic, PubsubSchema]
    topics = [kind(stack, f"t{place}", name="t") for place, kind in enumerate(kinds)]
    found = [[place for place, each in enumerate(topics) if isinstance(each, kind)] for kind in kinds]
    assert found == [[0, 1, 2], [0, 1, 2], [2], [3], [4]]
    assert issubclass(Mine, generated)
    assert not isinstance(bundled, generated)
