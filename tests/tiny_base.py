"""A small, untrained sentence-transformers model, whose tokens are letters and a few words."""

import string
import tempfile


def write_tiny_base(folder, width=32):
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "and", ".", ",", *letters]
    tokens += [f"##{letter}" for letter in letters]
    torch.manual_seed(0)
    sizes = {"hidden_size": width, "intermediate_size": width, "num_attention_heads": 2}
    with tempfile.TemporaryDirectory() as home:
        config = BertConfig(vocab_size=len(tokens), num_hidden_layers=2, **sizes)
        BertModel(config).save_pretrained(home)
        BertTokenizer(vocab={token: n for n, token in enumerate(tokens)}).save_pretrained(home)
        parts = [modules.Transformer(home, max_seq_length=128), modules.Pooling(width)]
        SentenceTransformer(modules=parts).save(str(folder), create_model_card=False)
