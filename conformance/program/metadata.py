"""Properties for the functions that create a program."""

# The spec names no metadata, so an adapter may ignore all of these, and must accept them.
METADATA = {
    "no_properties": None,
    "empty_properties": {},
    "uint32": {"pMetadatas": [{"pName": "urcts@u32", "type": "UINT32", "size": 4, "value": {"data32": 7}}]},
    "every_type": {
        "pMetadatas": [
            {"pName": "urcts@u32", "type": "UINT32", "size": 4, "value": {"data32": 7}},
            {"pName": "urcts@u64", "type": "UINT64", "size": 8, "value": {"data64": 1 << 40}},
            {"pName": "urcts@bytes", "type": "BYTE_ARRAY", "size": 12, "value": {"pData": bytes(range(12))}},
            {"pName": "urcts@text", "type": "STRING", "size": 6, "value": {"pString": "hello"}},
        ]
    },
}
